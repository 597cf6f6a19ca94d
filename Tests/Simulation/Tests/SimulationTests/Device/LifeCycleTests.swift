import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite(.simulated) struct SuspensionTests {
  private let log = Log()
  private let timeline = Simulation.timeline

  @Test func postsTheLifeCycleAroundThePause() async {
    let names = [
      "WillResignActive", "DidEnterBackground", "WillEnterForeground", "DidBecomeActive",
    ]
    let tokens = log.observe(
      Dictionary(uniqueKeysWithValues: names.map { ($0, .init("UIApplication\($0)Notification")) })
        .merging(["day": .NSCalendarDayChanged]) { $1 })
    let start = ContinuousClock.now

    await Simulation.device.suspend(for: .seconds(200_000))

    #expect(
      log.lines == [
        "0 s WillResignActive", "0 s DidEnterBackground", "200000 s WillEnterForeground",
        "200000 s DidBecomeActive", "200000 s day",
      ])
    #expect(Date() == Timeline.defaultStart + 200_000)
    #expect(ContinuousClock.now - start == .seconds(200_000))
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func eachOverdueTimerFiresOnce() async {
    let source = DispatchSource.makeTimerSource(queue: .global())
    source.setEventHandler { @Sendable [log] in log.stamp("source") }
    source.schedule(deadline: .now() + 20, repeating: 20)
    source.resume()
    startTimer(30, repeats: true) { [log] _ in log.stamp("timer") }
    timeline.timerScheduler.add(
      Timer(fire: Date() + 50, interval: 50, repeats: true) { [log] _ in log.stamp("injected") },
      forMode: .common)
    Task {
      try await Task.sleep(for: .seconds(10))
      log.stamp("sleep")
    }
    DispatchQueue.main.asyncAfter(deadline: .now() + 111) { log.stamp("later") }

    await Simulation.device.suspend(for: .seconds(105))
    #expect(log.lines == ["sleep", "source", "timer", "injected"].map { "105 s \($0)" })

    await timeline.advance(by: .seconds(15))
    #expect(Set(log.lines.dropFirst(4)) == ["111 s later", "120 s source", "120 s timer"])
    source.cancel()
  }

  @Test func aRequestInFlightLosesItsConnection() async throws {
    let (network, url) = (MockNetwork(), try #require(URL(string: "https://example.com/a")))
    network.stub("/a").text("late").delay(.seconds(5))
    let request = Task { try await URLSession.shared.data(from: url).0 }

    await Simulation.device.suspend(for: .seconds(600))

    let error = await #expect(throws: URLError.self) { try await request.value }
    #expect(error?.code == .networkConnectionLost)
    let (data, _) = try await URLSession.shared.data(from: url)
    #expect(data == Data("late".utf8))
  }

  @Test func anOpenSocketIsDropped() async throws {
    let (network, url) = (MockNetwork(), try #require(URL(string: "wss://example.com/chat")))
    let chat = network.stubWebSocket("wss://example.com/chat")
    let task = network.webSocketSession.webSocketTask(with: url)
    task.resume()
    try await chat.nextConnection().send("too late", after: .seconds(5))

    await Simulation.device.suspend(for: .seconds(600))

    await #expect(throws: (any Error).self) { try await task.receive() }
  }

  @Test func theDeviceMovesOnWhileTheAppHearsNothing() async throws {
    final class Delegate: LocationFetcherDelegate, Sendable {
      let log = Log()

      func locationFetcher(_: any LocationFetcher, didUpdateLocations locations: [Location]) {
        log.stamp("\((locations[0].coordinate.latitude * 1000).rounded())")
      }
    }
    let (fetcher, delegate) = (MockLocationFetcher(), Delegate())
    fetcher.locationFetcherDelegate = delegate
    let ends = [Coordinate(latitude: 0, longitude: 0), Coordinate(latitude: 1, longitude: 0)]
    fetcher.follow(try Route(coordinates: ends, speed: 110.6), every: .seconds(1))
    fetcher.startUpdatingLocation()

    await Simulation.device.suspend(for: .milliseconds(100_500))
    await timeline.advance(by: .milliseconds(500))

    #expect(delegate.log.lines == ["0 s 0.0", "100.5 s 100.0", "101 s 101.0"])
  }
}

@Suite struct LaunchTests {
  @Test func theNextLaunchFindsWhatTheDeviceKeeps() async throws {
    let (phone, log) = (Simulation.Device(), Log())
    let url = try #require(URL(string: "https://example.com/a"))
    @Sendable func file() -> URL {
      FileManager.default.temporaryDirectory.appendingPathComponent("a")
    }

    try await Simulation.run(on: phone) { _ in
      MockNetwork().stub("/a").text("kept").header("Cache-Control", "max-age=300")
        .header("Set-Cookie", "id=7; Max-Age=300")
      _ = try await URLSession.shared.data(from: url)
      try Data("file".utf8).write(to: file())
      UserDefaults.standard.set(1, forKey: "set")
      UserDefaults.standard.register(defaults: ["registered": 1])
      (Simulation.device.timeZone, NSTimeZone.default) = (.tokyo, .berlin)
      _ = log.observe(["day": .NSCalendarDayChanged]).map(Unmanaged<AnyObject>.passRetained)
      DispatchQueue.global().asyncAfter(deadline: .now() + 200) { log.add("block") }
      try await Task.sleep(for: .seconds(100))
    }

    try await Simulation.run(on: phone) { timeline in
      let network = MockNetwork()
      network.stub("/a").text("new")
      #expect(Simulation.device === phone)
      #expect(Date() == Timeline.defaultStart + 100)
      #expect(Calendar.current.timeZone == .tokyo)
      #expect(try Data(contentsOf: file()) == Data("file".utf8))
      #expect(["set", "registered"].map(UserDefaults.standard.integer) == [1, 0])
      #expect(HTTPCookieStorage.shared.cookies?.map(\.value) == ["7"])
      var (data, _) = try await URLSession.shared.data(from: url)
      #expect(data == Data("kept".utf8))

      await timeline.advance(by: .seconds(86_400))
      (data, _) = try await URLSession.shared.data(from: url)
      #expect(data == Data("new".utf8))
      #expect(network.requests.map { $0.value(forHTTPHeaderField: "Cookie") } == [nil])
    }
    #expect(log.lines == [])
  }

  @Test func aDeviceKeepsItsFilesUntilItIsReleased() async throws {
    var phone: Simulation.Device? = Simulation.Device()
    let folder = try await Simulation.run(on: phone) { _ in FileManager.default.temporaryDirectory }
    #expect(FileManager.default.fileExists(atPath: folder.path))
    phone = nil
    #expect(!FileManager.default.fileExists(atPath: folder.path))
  }

  @Test func launchesThatWaitInLineFollowEachOther() async throws {
    let phone = Simulation.Device()
    try await withThrowingTaskGroup(of: Void.self) { group in
      for _ in 1...4 {
        group.addTask {
          try await Simulation.run(on: phone) { _ in try await Task.sleep(for: .seconds(10)) }
        }
      }
      try await group.waitForAll()
    }
    #expect(try await Simulation.run(on: phone) { _ in Date() } == Timeline.defaultStart + 40)
  }

  @Test func aLaunchInsideAnotherOnTheSameDeviceFails() async throws {
    let phone = Simulation.Device()
    let failures = try await failures {
      try await Simulation.run(on: phone) { _ in try await Simulation.run(on: phone) { _ in } }
    }
    failures.expectOne(
      """
      The app is already running on this device, in the simulation at LifeCycleTests.swift:\(#line - 4).

      Start the next launch after that one has returned, or give it a device of its own.
      """, line: #line - 7)
  }

  @Test func suspendingADeviceThatIsNotRunningFails() async {
    let failures = await failures { await Simulation.Device().suspend(for: .seconds(1)) }
    failures.expectOne(
      """
      suspend(for:) was called outside a simulation that runs on this device.

      Call it inside Simulation.run(on:). To let time pass between two launches, give the second a start date.
      """, line: #line - 6)
  }

  @Test func aNegativeSuspensionFails() async throws {
    let failures = try await failuresOfSimulation {
      await Simulation.device.suspend(for: .seconds(-1))
      #expect($0.elapsed == .zero)
    }
    #expect(failures.map(\.line) == [#line - 3])
  }
}
