import LocationMocks
import TestSupport
import Testing

struct AuthorizationTests {
  @Test func theFirstDelegateHearsTheStatusOnce() {
    let timeline = Timeline()
    let fetcher = MockLocationFetcher(authorization: .denied, timeline: timeline)
    let spy = DelegateSpy(fetcher, keepingFirstCallback: true)
    fetcher.locationFetcherDelegate = spy
    #expect(spy.take().isEmpty)
    timeline.advance(by: .zero)
    #expect(spy.take() == ["denied"])
  }

  @Test(arguments: [
    (PromptAnswer.allowOnce, "authorizedWhenInUse", "authorizedWhenInUse"),
    (.allowWhileUsing, "authorizedWhenInUse", "authorizedAlways"),
    (.allowAlways, "authorizedWhenInUse", "authorizedAlways"), (.deny, "denied", "denied"),
  ])
  func eachAnswerToTheFirstPrompt(answer: PromptAnswer, whenInUse: String, always: String) {
    let (first, second) = (Rig(.notDetermined, answer: answer), Rig(.notDetermined, answer: answer))
    first.fetcher.requestWhenInUseAuthorization()
    second.fetcher.requestAlwaysAuthorization()
    #expect(first.fetcher.authorization == .notDetermined)
    #expect(first.events() == [whenInUse])
    #expect(second.events() == [always])
    #expect(first.fetcher.prompts + second.fetcher.prompts == [.whenInUse, .always])
  }

  @Test func aPromptStaysUntilTheTestAnswersIt() {
    let rig = Rig(.notDetermined, answer: .noAnswerYet)
    rig.fetcher.requestWhenInUseAuthorization()
    rig.fetcher.requestAlwaysAuthorization()
    #expect(rig.events(after: 60).isEmpty)
    #expect(rig.fetcher.visiblePrompt == .whenInUse && rig.fetcher.promptAnswer == .noAnswerYet)
    rig.fetcher.answerPrompt(.deny)
    #expect(rig.spy.take() == ["denied"])
    #expect(rig.fetcher.visiblePrompt == nil && rig.fetcher.prompts == [.whenInUse])
  }

  @Test(arguments: [LocationAuthorization.denied, .restricted, .authorizedAlways])
  func nothingHappensOnceTheStatusIsDetermined(status: LocationAuthorization) {
    let rig = Rig(status)
    rig.fetcher.requestWhenInUseAuthorization()
    rig.fetcher.requestAlwaysAuthorization()
    #expect(rig.events().isEmpty && rig.fetcher.prompts.isEmpty)
  }

  @Test func noPromptAppearsInTheBackgroundOrWithoutADescription() {
    let rig = Rig(.notDetermined)
    rig.fetcher.enterBackground()
    rig.fetcher.requestWhenInUseAuthorization()
    rig.fetcher.enterForeground()
    rig.fetcher.hasUsageDescriptions = false
    rig.fetcher.requestWhenInUseAuthorization()
    #expect(
      rig.events().isEmpty && rig.fetcher.prompts.isEmpty && !rig.fetcher.hasUsageDescriptions)
  }

  @Test(arguments: [
    (PromptAnswer.allowAlways, ["authorizedAlways"]), (.allowWhileUsing, []), (.deny, []),
  ])
  func theUpgradeIsOfferedOnceAndARefusalIsSilent(answer: PromptAnswer, events: [String]) {
    let rig = Rig(answer: answer)
    rig.fetcher.requestWhenInUseAuthorization()
    rig.fetcher.requestAlwaysAuthorization()
    #expect(rig.events() == events)
    rig.fetcher.authorization = .authorizedWhenInUse
    rig.fetcher.requestAlwaysAuthorization()
    #expect(rig.fetcher.prompts == [.upgradeToAlways])
  }

  @Test func allowOnceOffersNoUpgradeAndRunsOutInTheBackground() {
    let rig = Rig(.notDetermined, answer: .allowOnce)
    rig.fetcher.requestWhenInUseAuthorization()
    rig.events()
    rig.fetcher.requestAlwaysAuthorization()
    rig.fetcher.enterBackground()
    #expect(rig.events() == ["notDetermined"])
    rig.fetcher.enterForeground()
    rig.fetcher.requestWhenInUseAuthorization()
    #expect(rig.fetcher.prompts == [.whenInUse, .whenInUse])
  }

  @Test func backgroundUpdatesKeepAllowOnceAlive() {
    let rig = Rig(.notDetermined, answer: .allowOnce)
    rig.fetcher.requestWhenInUseAuthorization()
    rig.fetcher.allowsBackgroundLocationUpdates = true
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.enterBackground()
    rig.fetcher.move(to: home)
    #expect(rig.events() == ["authorizedWhenInUse", homeFix])
    rig.fetcher.stopUpdatingLocation()
    #expect(rig.events() == ["notDetermined"])
  }

  @Test(arguments: [LocationAuthorization.authorizedWhenInUse, .authorizedAlways])
  func otherUpdatesPauseInTheBackground(status: LocationAuthorization) {
    let rig = Rig(status)
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.enterBackground()
    rig.fetcher.move(to: home)
    #expect(rig.events().isEmpty)
    rig.fetcher.enterForeground()
    #expect(rig.events() == [homeFix])
  }

  @Test(arguments: [
    (PromptAnswer.allowAlways, [workFix]), (.allowWhileUsing, ["authorizedWhenInUse"]),
  ])
  func aProvisionalAlwaysIsSettledAtTheFirstBackgroundEvent(answer: PromptAnswer, events: [String])
  {
    let rig = Rig(.notDetermined, answer: .allowWhileUsing)
    rig.fetcher.move(to: home)
    rig.fetcher.requestAlwaysAuthorization()
    rig.fetcher.startMonitoringSignificantLocationChanges()
    #expect(rig.events(after: 600) == ["authorizedAlways", homeFix])

    rig.fetcher.promptAnswer = answer
    rig.fetcher.enterBackground()
    rig.fetcher.move(to: work)
    #expect(rig.events() == events)
    #expect(rig.fetcher.prompts == [.always, .upgradeToAlways])
  }

  @Test(
    arguments: [
      (PromptAnswer.allowOnce, ["authorizedWhenInUse", homeFix]),
      (.deny, ["denied", "LocationError.denied"]),
    ], [true, false])
  func fixesWaitForTheAnswer(outcome: (PromptAnswer, [String]), isContinuous: Bool) {
    let rig = Rig(.notDetermined, answer: .noAnswerYet)
    rig.fetcher.move(to: home)
    isContinuous ? rig.fetcher.startUpdatingLocation() : rig.fetcher.requestLocation()
    rig.fetcher.requestWhenInUseAuthorization()
    #expect(rig.events(after: 60).isEmpty)
    rig.fetcher.answerPrompt(outcome.0)
    #expect(rig.events() == outcome.1)
  }

  @Test(arguments: [LocationAuthorization.notDetermined, .denied, .restricted])
  func aRequestWithoutAuthorizationOrAPromptIsDenied(status: LocationAuthorization) {
    let rig = Rig(status)
    rig.fetcher.requestLocation()
    #expect(rig.events() == ["LocationError.denied"])
  }

  @Test func updatesThatStartInTheBackgroundDoNotPutTheAppInUse() {
    let rig = Rig()
    rig.fetcher.allowsBackgroundLocationUpdates = true
    rig.fetcher.enterBackground()
    rig.fetcher.startUpdatingLocation()
    _ = rig.fetcher.locationUpdates()
    rig.fetcher.move(to: home)
    #expect(rig.events().isEmpty)
  }

  @Test func switchingServicesOffReadsAsDeniedUntilTheyAreBack() {
    let rig = Rig(.authorizedAlways)
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.move(to: home)
    rig.fetcher.locationServicesEnabled = false
    rig.fetcher.move(to: work)
    #expect(rig.events() == [homeFix, "denied", "LocationError.denied"])
    #expect(!rig.fetcher.locationServicesEnabled && rig.fetcher.location == nil)
    rig.fetcher.locationServicesEnabled = true
    #expect(rig.events() == ["authorizedAlways", workFix])
  }

  @Test func aSettingThatChangesNothingIsNotReported() {
    let rig = Rig(.restricted)
    rig.fetcher.authorization = .restricted
    rig.fetcher.locationServicesEnabled = false
    #expect(rig.events().isEmpty)
  }

  @Test func temporaryAccuracyLastsWhileTheAppIsInUse() {
    let rig = Rig(answer: .allowOnce)
    let errors = Locked<[LocationError?]>([])
    func ask() {
      rig.fetcher.requestTemporaryFullAccuracyAuthorization(withPurposeKey: "Map") { error in
        errors.withLock { $0.append(error as? LocationError) }
      }
    }
    ask()
    #expect(errors.value.isEmpty)
    rig.fetcher.accuracyAuthorization = .reducedAccuracy
    ask()
    rig.fetcher.enterBackground()
    ask()
    #expect(
      rig.events() == [
        "authorizedWhenInUse reduced", "authorizedWhenInUse", "authorizedWhenInUse reduced",
      ])

    rig.fetcher.enterForeground()
    rig.fetcher.promptAnswer = .deny
    ask()
    #expect(rig.events().isEmpty)
    #expect(errors.value == [.promptDeclined, nil, .promptDeclined, nil])
    #expect(
      rig.fetcher.prompts == [.fullAccuracy(purposeKey: "Map"), .fullAccuracy(purposeKey: "Map")])
  }

  @Test func aPromptWithNoAnswerFailsTheTestAndIsDenied() async throws {
    let line = #line + 2
    let caught = try await failures {
      let fetcher = MockLocationFetcher(authorization: .notDetermined)
      let answer = try await fetcher.requestAuthorization()
      #expect(answer == .denied)
    }
    #expect(caught.map(\.line) == [line])
    #expect(
      caught.map(\.message) == [
        """
        The app brought up the whenInUse prompt, but the test has not said how the user answers.

        Say so before the app asks:
          fetcher.promptAnswer = .allowWhileUsing
        """
      ])
  }

  @Test func answeringWhenNoPromptShowsFailsTheTest() {
    let text = """
      No prompt is showing, so there is none to answer. \
      The authorization is authorizedWhenInUse, after 0 prompts.

      Make the fetcher with authorization: .notDetermined, set promptAnswer = .noAnswerYet, \
      and let the app ask first.
      """
    expectFailure(text) { MockLocationFetcher().answerPrompt(.deny) }
  }
}
