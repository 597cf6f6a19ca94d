// On Apple's systems threads stay real, and calls on file descriptors are not replaced.
#if REACHES_LIBRARIES
  import Foundation
  import TestSupport
  import UnderstudySimulation
  import XCTest

  /// Works as a server framework's does: one thread waits in `epoll` for a wake-up or for its timer.
  private final class EventLoop: Sendable {
    static let shared = EventLoop()

    let timer = Linux.makeTimer(CLOCK_MONOTONIC, O_NONBLOCK)
    private let wakeUp = Linux.makeEvent(0, O_NONBLOCK)
    private let work = Locked<(ready: [@Sendable () -> Void], timed: (@Sendable () -> Void)?)>(
      ([], nil))
    private let isStopped = Locked(false)
    private let thread = Locked(pthread_t())

    init() {
      var new = pthread_t()
      pthread_create(
        &new, nil,
        {
          $0.map { Unmanaged<EventLoop>.fromOpaque($0).takeRetainedValue() }?.run()
          return nil
        }, Unmanaged.passRetained(self).toOpaque())
      thread.replace(with: new)
    }

    func execute(_ job: @escaping @Sendable () -> Void) {
      work.withLock { $0.ready.append(job) }
      _ = Linux.signalEvent(wakeUp, 1)
    }

    func schedule(after seconds: Int, _ job: @escaping @Sendable () -> Void) {
      execute { [self] in
        work.withLock { $0.timed = job }
        var times = itimerspec(it_interval: .init(), it_value: .init(tv_sec: seconds, tv_nsec: 0))
        _ = Linux.setTimer(timer, 0, &times, nil)
      }
    }

    func stop() {
      execute { [self] in isStopped.replace(with: true) }
      pthread_join(thread.value, nil)
    }

    private func run() {
      var event = Linux.readEvent
      let epoll = Linux.makeEpoll(reading: [wakeUp, timer])
      while !isStopped.value {
        _ = (Linux.waitInEpoll(epoll, &event, 1, -1), Linux.readCount(from: wakeUp))
        if Linux.readCount(from: timer) > 0 { work.withLock { $0.timed.take() }?() }
        for job in work.replace(\.ready, with: []) { job() }
      }
      for file in [epoll, wakeUp, timer] { close(file) }
    }
  }

  /// XCTests, because they run alone, and so a thread from before can be known to have begun its wait.
  final class EventLoopTests: XCTestCase {
    private let log = Log()

    func testOneThatIsMadeInsideKeepsVirtualTime() throws {
      try Simulation.run { [log] timeline in
        let loop = EventLoop()
        loop.schedule(after: 60) { log.stamp("fired") }
        timeline.advance(by: .seconds(3600))
        loop.stop()
      }
      XCTAssertEqual(log.lines, ["60 s fired"])
    }

    func testOneFromBeforeJoinsEachSimulationThatWakesItAndReachesNoHost() async throws {
      let (server, log) = (try LoopbackServer { _ in [.reply("200 OK")] }, log)
      let (url, loop) = (try XCTUnwrap(URL(string: server.base)), EventLoop())
      await Timeline().settle()
      for _ in 1...2 {
        try await Simulation.run { timeline in
          MockNetwork().stub("*")
          loop.schedule(after: 60) {
            URLSession.shared.dataTask(with: url) { _, _, _ in log.stamp("answered") }.resume()
          }
          await timeline.runUntilIdle()
        }
      }
      loop.execute { log.add("real: \(Timeline.simulated == nil)") }
      loop.stop()
      XCTAssertEqual(log.lines, ["60 s answered", "60 s answered", "real: true"])
      XCTAssertEqual(server.requests.count, 0)
    }

    func testOneFromBeforeBringsItsTimerAndCanBeStoppedInside() async throws {
      let (loop, log) = (EventLoop(), log)
      loop.schedule(after: 3600) { log.add("fired inside: \(Timeline.simulated != nil)") }
      await Timeline().settle()
      try await Simulation.run { timeline in
        loop.execute {}
        await timeline.advance(by: .seconds(3600))
        loop.execute { sleep(60) }
        blocking(loop.stop)
        XCTAssertEqual(timeline.elapsed, .seconds(3660))
      }
      XCTAssertEqual(log.lines, ["fired inside: true"])
    }

    func testOneThatAnEarlierSimulationHasLeftJoinsTheNextWithItsTimer() throws {
      var loop: EventLoop?
      try Simulation.run { [log] timeline in
        loop = EventLoop()
        loop?.schedule(after: 3600) { log.add("fired inside: \(Timeline.simulated != nil)") }
        timeline.advance(by: .seconds(1800))
      }
      XCTAssertEqual(log.lines, [])
      try Simulation.run { timeline in
        loop?.execute {}
        timeline.advance(by: .seconds(1800))
        loop?.stop()
      }
      XCTAssertEqual(log.lines, ["fired inside: true"])
    }

    func testAStaticOneThatRealTestsShareFailsByNameAndKeepsTheirTime() async throws {
      let log = log
      EventLoop.shared.schedule(after: 3600) { log.add("the real test's timer") }
      await Timeline().settle()
      let found = try await failuresOfSimulation { timeline in
        EventLoop.shared.execute {
          log.add(
            "sealed: \(Timeline.simulated != nil), real time: \(Date() > timeline.now + 86_400)")
        }
        await timeline.advance(by: .seconds(7200))
      }
      EventLoop.shared.stop()
      XCTAssertEqual(log.lines, ["sealed: true, real time: true"])
      XCTAssertEqual(found.count, 1)
      let headline = try XCTUnwrap(found.headlines.first)
      XCTAssert(headline.contains("shared was used by code outside any simulation"), headline)
    }

    func testATimerCountsItsExpirationsAndTellsWhatIsLeft() throws {
      try Simulation.run { timeline in
        let (timer, absolute) = (Linux.makeTimer(CLOCK_REALTIME, 0), Int32(1))
        defer { close(timer) }
        var times = itimerspec(
          it_interval: .init(tv_sec: 10, tv_nsec: 0),
          it_value: .init(tv_sec: time(nil) + 60, tv_nsec: 0))
        XCTAssertEqual(Linux.setTimer(timer, absolute, &times, nil), 0)
        XCTAssertEqual(Linux.readCount(from: timer), 1)
        XCTAssertEqual(timeline.elapsed, .seconds(60))
        sleep(34)
        XCTAssertEqual(Linux.readCount(from: timer), 3)
        XCTAssertEqual(Linux.getTimer(timer, &times), 0)
        XCTAssertEqual(times.it_value.tv_sec, 6)
      }
    }
  }
#endif
