import LocationMocks
import Testing

struct AsyncTests {
  @Test(arguments: [true, false])
  func aPlainTestAwaitsAFixWithoutMovingTime(hasTimeline: Bool) async throws {
    let fetcher = MockLocationFetcher(timeline: hasTimeline ? Timeline() : nil)
    fetcher.handleRequestLocation = { home }
    #expect(try await fetcher.currentLocation() == home)
    fetcher.expectUpdatesStopped()
  }

  @MainActor @Test(arguments: [true, false])
  func aMainActorTestDoesSoToo(hasTimeline: Bool) async throws {
    let mock = MockLocationFetcher(timeline: hasTimeline ? Timeline() : nil)
    mock.move(to: home)
    let fetcher: any LocationFetcher = mock
    fetcher.desiredAccuracy = 100
    #expect(try await fetcher.currentLocation() == home)
    #expect(mock.requestedAccuracies == [100])
  }

  @Test func severalCallersWaitBesideTheAppsOwnUpdates() async throws {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.delayFirstFix(by: .seconds(2))
    let fixes = try await rig.timeline.run { [fetcher = rig.fetcher] in
      async let first = fetcher.currentLocation()
      async let second = fetcher.currentLocation()
      return try await [first, second]
    }
    #expect(fixes == [home, home] && rig.timeline.elapsed == .seconds(2))

    rig.fetcher.move(to: work)
    #expect(rig.spy.take() == [homeFix, workFix])
    #expect(rig.fetcher.locationFetcherDelegate === rig.spy)
  }

  @Test func theAppStoppingItsUpdatesDoesNotCancelACaller() async throws {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.delayFirstFix(by: .seconds(2))
    rig.timeline.schedule(after: .seconds(1)) { rig.fetcher.stopUpdatingLocation() }
    #expect(try await rig.timeline.run { try await rig.fetcher.currentLocation() } == home)
  }

  @Test func anErrorIsThrown() async {
    let fetcher = MockLocationFetcher(authorization: .denied)
    await #expect(throws: LocationError.denied) { try await fetcher.currentLocation() }
  }

  @Test(arguments: [4, 6])
  func theTimeoutRunsOnTheInjectedClock(delay: Int) async throws {
    let (rig, timeout) = (Rig(), Duration.seconds(5))
    rig.fetcher.move(to: home)
    rig.fetcher.delayFirstFix(by: .seconds(delay))
    do {
      let fix = try await rig.timeline.run {
        try await rig.fetcher.currentLocation(timeout: timeout, clock: rig.timeline.clock)
      }
      #expect(fix == home && delay == 4)
    } catch is LocationTimeoutError {
      #expect(delay == 6)
    }
    #expect(rig.timeline.elapsed == min(.seconds(delay), timeout))
    rig.fetcher.expectUpdatesStopped()
    rig.timeline.expectNothingScheduled()
  }

  @Test func aHugeTimeoutDoesNotOverflowTheRealClock() async throws {
    let fetcher = MockLocationFetcher()
    fetcher.move(to: home)
    #expect(try await fetcher.currentLocation(timeout: .seconds(Int64.max)) == home)
  }

  @Test func cancellingOneCallerLeavesTheOther() async throws {
    let rig = Rig()
    rig.fetcher.move(to: home)
    rig.fetcher.delayFirstFix(by: .seconds(2))
    let tasks = (0..<2).map { _ in Task { try await rig.fetcher.currentLocation() } }
    await rig.timeline.settle()
    tasks[0].cancel()
    await #expect(throws: CancellationError.self) { try await tasks[0].value }
    await rig.timeline.advance(by: .seconds(2))
    #expect(try await tasks[1].value == home)
  }

  @Test func aCancelledTaskAsksForNothing() async {
    let fetcher = MockLocationFetcher()
    let task = Task {
      withUnsafeCurrentTask { $0?.cancel() }
      return try await fetcher.currentLocation()
    }
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(fetcher.requestedAccuracies.isEmpty)
  }

  @Test func aStreamMissesNoFixPassesOverALostSignalAndEndsWhenDenied() async {
    let fetcher = MockLocationFetcher()
    fetcher.distanceFilter = 50
    let stream = fetcher.locationUpdates()
    var fixes: [Location] = []
    fetcher.move(to: home)
    fetcher.move(to: point(north: 10))
    fetcher.loseSignal()
    fetcher.move(to: work)
    fetcher.regainSignal()
    await #expect(throws: LocationError.denied) {
      for try await fix in stream {
        fixes.append(fix)
        if fix == work { fetcher.authorization = .denied }
      }
    }
    #expect(fixes == [home, work])
    fetcher.expectUpdatesStopped()
  }

  @Test func aStreamGoesOnInTheBackgroundIfTheFetcherWould() async throws {
    let fetcher = MockLocationFetcher()
    fetcher.allowsBackgroundLocationUpdates = true
    var fixes = fetcher.locationUpdates().makeAsyncIterator()
    fetcher.enterBackground()
    fetcher.move(to: home)
    fetcher.move(to: work)
    fetcher.enterForeground()
    #expect(try await fixes.next() == home)
  }

  @Test func aStreamStopsWhenItsLoopEndsOrItsTaskIsCancelled() async throws {
    let rig = Rig()
    rig.fetcher.move(to: home)
    for try await _ in rig.fetcher.locationUpdates() { break }
    await rig.timeline.settle()
    #expect(!rig.fetcher.isUpdatingLocation)

    let task = Task { for try await _ in rig.fetcher.locationUpdates() {} }
    await rig.timeline.settle()
    #expect(rig.fetcher.isUpdatingLocation)
    task.cancel()
    try await task.value
    #expect(!rig.fetcher.isUpdatingLocation)
    #expect(rig.spy.fixes.isEmpty)
  }

  @Test func severalCallersShareOnePromptAndTheDelegateHearsToo() async throws {
    let rig = Rig(.notDetermined, answer: .noAnswerYet)
    let tasks = (0..<3).map { _ in Task { try await rig.fetcher.requestAuthorization() } }
    await rig.timeline.settle()
    tasks[0].cancel()
    await #expect(throws: CancellationError.self) { try await tasks[0].value }
    rig.fetcher.answerPrompt(.allowOnce)
    for task in tasks.dropFirst() { #expect(try await task.value == .authorizedWhenInUse) }
    #expect(rig.spy.take() == ["authorizedWhenInUse"])

    #expect(try await rig.fetcher.requestAuthorization(always: true) == .authorizedWhenInUse)
    #expect(rig.fetcher.prompts == [.whenInUse])
  }

  @Test func alwaysCanBeAwaitedWithoutMovingTime() async throws {
    let rig = Rig(.notDetermined, answer: .allowAlways)
    #expect(try await rig.fetcher.requestAuthorization(always: true) == .authorizedAlways)
    #expect(rig.spy.take() == ["authorizedAlways"])
  }

  @Test func fullAccuracyCanBeAwaited() async throws {
    let fetcher = MockLocationFetcher()
    fetcher.accuracyAuthorization = .reducedAccuracy
    for (answer, expected) in [
      (PromptAnswer.deny, AccuracyAuthorization.reducedAccuracy), (.allowOnce, .fullAccuracy),
    ] {
      fetcher.promptAnswer = answer
      #expect(
        try await fetcher.requestTemporaryFullAccuracyAuthorization(withPurposeKey: "Map")
          == expected)
    }
    await #expect(throws: LocationError.promptDeclined) {
      try await fetcher.requestTemporaryFullAccuracyAuthorization(withPurposeKey: "Map")
    }
  }
}
