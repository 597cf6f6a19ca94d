import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite(.simulated) struct ClockTests {
  @Test func everyWayToReadTheTimeAgrees() async throws {
    func readings() -> [Double] {
      var (spec, value) = (timespec(), timeval())
      clock_gettime(CLOCK_REALTIME, &spec)
      gettimeofday(&value, nil)
      return [
        Date().timeIntervalSince1970,
        // On Apple's systems `NSDate()` reads the clock inside Foundation, out of reach.
        reachesLibraries ? NSDate().timeIntervalSince1970 : Date.now.timeIntervalSince1970,
        Date.timeIntervalSinceReferenceDate,
        ProcessInfo.processInfo.systemUptime, Double(DispatchTime.now().uptimeNanoseconds) / 1e9,
        Double(time(nil)), Double(spec.tv_sec), Double(value.tv_sec),
      ]
    }
    let before = readings()
    try await Task.sleep(for: .seconds(7200))
    #expect(
      zip(readings(), before).map { ($0 - $1).rounded() } == Array(repeating: 7200, count: 8))
    #expect(
      Calendar.current.isDateInToday(Simulation.timeline.now) && Date() == Simulation.timeline.now
    )
  }

  @Test func settingTheDateMovesOnlyTheWallClock() {
    let uptime = ProcessInfo.processInfo.systemUptime
    Simulation.timeline.setDate(Date(timeIntervalSince1970: -5.25))
    #expect(
      Date().timeIntervalSince1970 == -5.25 && ProcessInfo.processInfo.systemUptime == uptime)
  }

  @Test(arguments: [0, 1, 2]) func aFileHasTheDateAtWhichItWasWritten(way: Int) async throws {
    let file = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    defer { try? FileManager.default.removeItem(at: file) }
    try await Task.sleep(for: .seconds(5))
    try Data(repeating: 1, count: way).write(to: file, options: way == 2 ? .atomic : [])
    try await Task.sleep(for: .seconds(2))
    let written =
      try FileManager.default.attributesOfItem(atPath: file.path)[.modificationDate] as? Date
    #expect(written == Timeline.defaultStart + 5)
  }

  @Test(arguments: [0.1, 0.3, 0.7, 1 / 3, 86_400.001] as [Double])
  func sleepsAndRunLoopsEndOnTimeDespiteRounding(seconds: Double) async {
    await MainActor.run {
      for _ in 0..<50 {
        Thread.sleep(forTimeInterval: seconds)
        RunLoop.current.run(until: Date() + seconds)
      }
    }
    #expect(abs(Simulation.timeline.elapsed.timeInterval - 100 * seconds) < 1e-4)
  }

  @Test func aWaitOfNoTimeLeavesTheClockExact() async throws {
    usleep(0)
    try await Task.sleep(for: .seconds(2))
    #expect(Simulation.timeline.elapsed == .seconds(2))
  }

  // On Apple's systems Foundation's own locks are not replaced, and time waits for a busy thread.
  #if REACHES_LIBRARIES
    @Test func foundationsLocksTakeNoTimeWhileAnotherTestUsesThem() {
      let isOver = Locked(false)
      defer { isOver.replace(with: true) }
      @Sendable func useLocks() {
        _ = (Bundle.main.bundleIdentifier, RunLoop.main, NSLocale.current)
      }
      RealWork.run { Thread.detachNewThread { while !isOver.value { useLocks() } } }
      for _ in 0..<200 {
        let log = Log()
        DispatchQueue.global().async { log.stamp("a block ran") }
        // Fewer than a time slice.
        for _ in 0..<25 { useLocks() }
        #expect(log.lines == [])
        usleep(0)
      }
      #expect(Simulation.timeline.elapsed == .zero)
    }
  #endif

  @Test func aLongSleepBesideATickerIsNoEndlessRepeat() async throws {
    Simulation.timeline.limits.events = 100
    Task { while true { try await Task.sleep(for: .seconds(1)) } }
    try await Task.sleep(for: .seconds(1000))
    #expect(Simulation.timeline.elapsed == .seconds(1000))
  }

  @Test func aCookieExpiresOnTheTimeline() async throws {
    let (network, site) = (MockNetwork(), try #require(URL(string: "https://example.com/")))
    network.stub("example.com").header("Set-Cookie", "a=1; Max-Age=60").then()
    for _ in 1...3 {
      _ = try await URLSession.shared.data(from: site)
      try await Task.sleep(for: .seconds(40))
    }
    #expect(network.requests.map { $0.value(forHTTPHeaderField: "Cookie") } == [nil, "a=1", nil])
  }
}
