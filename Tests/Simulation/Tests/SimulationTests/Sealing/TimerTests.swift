import CoreFoundation
import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct TimerTests {
  private let log = Log()

  private func source(every seconds: Double) -> any DispatchSourceTimer {
    let source = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "timer"))
    source.schedule(deadline: .now() + seconds, repeating: seconds)
    source.setEventHandler { [log, weak object = source as AnyObject] in
      log.stamp("tick \((object as? any DispatchSourceTimer)?.data ?? 0)")
    }
    source.setCancelHandler { [log] in log.stamp("cancelled") }
    source.resume()
    return source
  }

  @Test @MainActor func coreFoundationsCallsRunTheMainLoopInVirtualTime() async throws {
    try await Simulation.run { _ in
      RunLoop.main.perform { log.stamp("performed") }
      startTimer(60, repeats: false) { _ in CFRunLoopStop(CFRunLoopGetMain()) }
      blocking(CFRunLoopRun)
      log.stamp("stopped")
    }
    #expect(log.lines == ["0 s performed", "60 s stopped"])
  }

  @Test func aSourceIsSuspendedRescheduledAndCancelled() async throws {
    try await Simulation.run { timeline in
      let source = source(every: 10)
      await timeline.advance(by: .seconds(15))
      source.suspend()
      await timeline.advance(by: .seconds(30))
      source.resume()
      await timeline.advance(by: .seconds(6))
      source.schedule(deadline: .now() + 1)
      await timeline.advance(by: .seconds(30))
      source.cancel()
      await timeline.settle()
      timeline.expectNothingScheduled()
    }
    #expect(
      log.lines == ["10 s tick 1", "45 s tick 3", "50 s tick 1", "52 s tick 1", "81 s cancelled"])
  }

  @Test func leakedTimersArePendingAndInTheTranscript() async throws {
    let found = try await failuresOfSimulation { timeline in
      let source = source(every: 2)
      startTimer(3, repeats: true) { _ in }
      await timeline.advance(by: .seconds(3))
      withExtendedLifetime(source) { timeline.expectNothingScheduled() }
    }
    #expect(
      found.flatMap { $0.message.components(separatedBy: "\n\n").dropFirst().prefix(2) } == [
        "Pending:\n  4 s  timer     repeating 2 s timer source\n  6 s  timer     repeating 3 s timer",
        "Transcript:\n  2 s  timer     repeating 2 s timer source fired\n  3 s  timer     repeating 3 s timer fired",
      ])
  }

  @MainActor @Test(arguments: [6, 24, 60, 7, 120]) func aRateTicksThatOftenInASecond(rate: Int)
    async throws
  {
    try await Simulation.run { timeline in
      let source = source(every: 1 / Double(rate))
      let timer = blocking {
        Timer.scheduledTimer(withTimeInterval: 1 / Double(rate), repeats: true) { [log] _ in
          MainActor.assumeIsolated { log.add("timer") }
        }
      }
      await timeline.advance(by: .seconds(1))
      #expect(log.lines.count == 2 * rate && log.lines.count { $0 == "timer" } == rate)
      withExtendedLifetime((source, timer)) {}
    }
  }

  @MainActor @Test func aTimerIsMovedPausedAndReleasedWhenInvalid() async throws {
    try await Simulation.run { timeline in
      weak var captured: Counter?
      let timer = {
        let counter = Counter()
        captured = counter
        return Timer.scheduledTimer(withTimeInterval: 10, repeats: true) { [log] _ in
          withExtendedLifetime(counter) { log.stamp("fired") }
        }
      }()
      timer.fireDate = Date() + 0.25
      await timeline.advance(by: .seconds(11))
      timer.fireDate = .distantFuture
      await timeline.advance(by: .seconds(60))
      timer.invalidate()
      await timeline.settle()
      #expect(captured == nil || keepsTimerBlocks)
    }
    #expect(log.lines == ["0.25 s fired", "10.25 s fired"])
  }

  @Test func aTimerOnAThreadThatRunsNoRunLoopFailsTheTest() async throws {
    actor Poller {
      static let line = #line + 1
      func start() {
        _ = Timer.scheduledTimer(withTimeInterval: 1, repeats: false) { _ in
          Issue.record("It fired.")
        }
      }
    }
    let found = try await failuresOfSimulation { timeline in
      await Poller().start()
      await timeline.advance(by: .seconds(2))
    }
    #expect(
      found.headlines == [
        "A Timer was added to a run loop that no thread of the simulation runs, so it would never fire."
      ])
    // In Apple's ways on Linux, the nearest line outside the package is that of the stand-in.
    #if DEBUG && REACHES_LIBRARIES
      #expect(found.map { (Poller.line...Poller.line + 1).contains($0.line) } == [true])
    #endif
  }

  @Test func aSourceThatIsReleasedStops() async throws {
    try await Simulation.run { timeline in
      _ = source(every: 1)
      await timeline.settle()
      #expect(timeline.pendingCount == 0)
    }
  }

  @Test func aSourceFromBeforeFiresInTheSimulationThatSchedulesIt() async throws {
    let (source, log) = (DispatchSource.makeTimerSource(), Log())
    source.setEventHandler { log.stamp("fired") }
    source.activate()
    let found = try await failuresOfSimulation { timeline in
      source.schedule(deadline: .now() + 1)
      await timeline.advance(by: .seconds(2))
    }
    // On Apple's systems a source's handlers are known only if it was made in the simulation.
    if reachesLibraries {
      #expect(found.isEmpty && log.lines == ["1 s fired"])
    } else {
      #expect(
        found.headlines == [
          "A dispatch timer source that was made before the simulation was scheduled in it, and cannot fire in virtual time."
        ])
    }
  }

  // On Apple's systems a notification queue, a data source and a thread each fail by name.
  #if REACHES_LIBRARIES
    // Foundation frees the queue as its thread ends, too late for the sanitizer, which then crashes.
    @Test(.disabled(if: isUnderThreadSanitizer))
    @MainActor func aNotificationQueueFailsByName() async throws {
      let found = try await failuresOfSimulation { _ in
        NotificationQueue(notificationCenter: .default).enqueue(
          Notification(name: .init("a")), postingStyle: .asap)
      }
      #expect(
        found.headlines == [
          "A NotificationQueue, or another observer of a run loop, cannot be simulated."
        ])
    }

    @Test func aDataSourceMergesWhatComesBeforeItsHandler() async throws {
      try await Simulation.run { timeline in
        let source = DispatchSource.makeUserDataAddSource()
        source.setEventHandler { [log] in log.stamp("\(source.data)") }
        source.activate()
        for number: UInt in 1...3 { source.add(data: number) }
        await timeline.settle()
        source.cancel()
      }
      #expect(log.lines == ["0 s 6"])
    }

    @Test func aThreadThatRunsItsRunLoopGetsItsTimersAndBlocks() async throws {
      try await Simulation.run { [log] timeline in
        let loop = Locked<RunLoop?>(nil)
        Thread.detachNewThread {
          loop.replace(with: .current)
          _ = Timer.scheduledTimer(withTimeInterval: 5, repeats: false) { _ in
            log.stamp("timer \(loop.value === RunLoop.current)")
          }
          RunLoop.current.run()
          log.stamp("nothing left")
        }
        await timeline.advance(by: .seconds(1))
        loop.value?.perform { log.stamp("block \(Thread.isMainThread)") }
        RunLoop.main.perform { log.stamp("main \(Thread.isMainThread)") }
        await timeline.runUntilIdle()
      }
      #expect(
        log.lines == ["1 s block false", "1 s main true", "5 s timer true", "5 s nothing left"])
    }
  #endif

  @MainActor @Test func aBlockThatRunsTheMainRunLoopGetsTimersButNotTheMainQueue() async throws {
    try await Simulation.run { [log] _ in
      DispatchQueue.main.async { log.stamp("block") }
      startTimer(1, repeats: false) { _ in log.stamp("timer") }
      blocking { RunLoop.main.run(until: Date() + 2) }
    }
    #expect(log.lines == ["1 s timer", "2 s block"])
  }

  @MainActor @Test func aBusyRunLoopSkipsTheTicksThatItMissed() async throws {
    try await Simulation.run { [log] timeline in
      startTimer(1, repeats: true) { _ in log.stamp("tick") }
      usleep(3_500_000)
      await timeline.advance(to: .seconds(4))
    }
    #expect(log.lines == ["3.5 s tick", "4 s tick"])
  }
}
