#if canImport(XCTest)
  import Foundation
  import TestSupport
  import Understudy
  import XCTest

  /// XCTests, because they run alone and so may hold up the process. Real time is the subject.
  final class NeighbourTests: XCTestCase {
    private static let limits = Timeline.Limits(stuck: .milliseconds(100))
    private static let url = URL(string: "mock://shop/turn")!

    /// Starts work that lasts three times the limit, and then calls `then`.
    private static let neighbours: [@Sendable (_ then: @escaping @Sendable () -> Void) -> Void] = [
      { then in
        Thread.detachNewThread {
          let end = ContinuousClock.now + .milliseconds(300)
          while ContinuousClock.now < end {}
          then()
        }
      },
      { then in
        for _ in 0..<15 { DispatchQueue.main.async { usleep(20_000) } }
        DispatchQueue.main.async(execute: then)
      },
      { then in
        let count = 15 * ProcessInfo.processInfo.activeProcessorCount
        for _ in 0..<count { Task.detached { usleep(20_000) } }
        Task.detached { then() }
      },
    ]

    func testOnlyTimeAtRestCountsAgainstAnyWait() async throws {
      for neighbour in Self.neighbours {
        let timeline = Timeline(limits: Self.limits)
        let (network, center) = (
          MockNetwork(timeline: timeline), MockNotificationCenter(timeline: timeline)
        )
        let fetcher = MockLocationFetcher(timeline: timeline)
        let recorder = NotificationRecorder(.init("a"), on: center)
        network.stub("/turn")
        let sleeper = Task { try await timeline.clock.sleep(for: .seconds(60)) }
        let reader = Task { try await fetcher.locationUpdates().first { _ in true } }
        let post = Task { (try? await recorder.nextPost()) != nil }
        neighbour {
          network.session.dataTask(with: Self.url).resume()
          center.post(name: .init("a"), object: nil)
        }
        try await network.nextRequest()
        await timeline.advance(by: .seconds(60))
        fetcher.move(to: Coordinate(latitude: 1, longitude: 2))
        try await sleeper.value
        let (fix, wasPosted) = try await (reader.value, post.value)
        XCTAssertTrue(fix != nil && wasPosted)
      }
    }

    func testWaitingForATurnNeitherMovesTimeNorIsStuck() async throws {
      let began = Wait<Void>()
      Task {
        try await MockNetwork().interceptSharedSession {
          began.answer(())
          try await Task.sleep(for: .milliseconds(300))
        }
      }
      _ = await began.outcome()
      let timeline = Timeline(limits: Self.limits)
      timeline.schedule(after: .seconds(60)) {}
      try await timeline.run { await MockNetwork().interceptSharedSession { await Task.yield() } }
      XCTAssertEqual(timeline.elapsed, .zero)
    }

    func testARequestIsAwaitedForAsLongAsItsTurnIs() async throws {
      let began = Wait<Void>()
      Task {
        try await MockNetwork().interceptSharedSession {
          began.answer(())
          try await Task.sleep(for: .milliseconds(300))
        }
      }
      _ = await began.outcome()
      let network = MockNetwork()
      network.limits = Self.limits
      network.stub("/turn")
      async let reply = network.interceptSharedSession {
        try await URLSession.shared.data(from: Self.url)
      }
      try await network.nextRequest()
      _ = try await reply
    }

    func testAWaitInsideATurnRunsOutWhileAnotherTurnIsAwaited() async {
      let found = await failures {
        let (network, began) = (MockNetwork(), Wait<Void>())
        network.limits = Self.limits
        async let first = network.interceptSharedSession {
          began.answer(())
          return try? await network.nextRequest()
        }
        _ = await began.outcome()
        await network.interceptSharedSession { await Task.yield() }
        _ = await first
      }
      XCTAssertEqual(
        found.headlines, ["Expected another request, but none came in 0.1 s of real time."])
    }

    func testCodeThatPollsInsideRunGetsAnAnswerWhoseOrderMatters() async throws {
      let timeline = Timeline(limits: .init(busy: .seconds(6)))
      let (network, isLoaded) = (MockNetwork(timeline: timeline), Locked(false))
      network.stub("/turn").times(1)
      try await timeline.run {
        network.session.dataTask(with: Self.url) { _, _, _ in isLoaded.replace(with: true) }
          .resume()
        while !isLoaded.value, !Task.isCancelled { await Task.yield() }
      }
      XCTAssertTrue(isLoaded.value)
    }

    @MainActor func testCodeThatBlocksTheMainThreadInsideRunGetsThatAnswerToo() async throws {
      // A tenth of this is far more than the code waits for its answer.
      let timeline = Timeline(limits: .init(busy: .seconds(3600)))
      let (network, loaded) = (MockNetwork(timeline: timeline), DispatchSemaphore(value: 0))
      network.stub("/turn").times(1)
      func load() -> DispatchTimeoutResult {
        network.session.dataTask(with: Self.url) { _, _, _ in loaded.signal() }.resume()
        return loaded.wait(timeout: .now() + 5)
      }
      let result = try await timeline.run { load() }
      XCTAssertEqual(result, .success)
    }

    func testABlockOnTheMainQueueThatWaitsForSuchAnAnswerGetsIt() async throws {
      let timeline = Timeline(limits: .init(stuck: .seconds(1), busy: .seconds(2)))
      let (network, result) = (MockNetwork(timeline: timeline), Locked<DispatchTimeoutResult?>(nil))
      network.stub("/turn").times(1)
      try await timeline.run {
        DispatchQueue.main.async {
          let loaded = DispatchSemaphore(value: 0)
          network.session.dataTask(with: Self.url) { _, _, _ in loaded.signal() }.resume()
          result.replace(with: loaded.wait(timeout: .now() + 5))
        }
      }
      await timeline.settle()
      XCTAssertEqual(result.value, .success)
    }

    func testAWaitDoesNotRunOutWhileRunMovesTime() async throws {
      let timeline = Timeline(limits: .init(stuck: .milliseconds(500)))
      let center = MockNotificationCenter(timeline: timeline)
      let recorder = NotificationRecorder(.init("a"), on: center)
      // A real sleep stands for a step that a neighbour has slowed down.
      for second in 1...30 { timeline.schedule(after: .seconds(second)) { usleep(25_000) } }
      center.post(name: .init("a"), after: .seconds(31))
      try await timeline.run { _ = try await recorder.nextPost() }
    }

    func testEndlessWorkShortensATestsEndOnlyWhileItLasts() async {
      let (process, isSpinning) = (ProcessMonitor.shared, Locked(true))
      Thread.detachNewThread { while isSpinning.value {} }
      process.noteEndlessWork()
      let time = await ContinuousClock().measure { await Timeline().runtime.awaitIdle() }
      XCTAssertLessThan(time, Timeline.Limits().busy)
      XCTAssertTrue(process.hasEndlessWork)

      isSpinning.replace(with: false)
      await Timeline().settle()
      XCTAssertFalse(process.hasEndlessWork)
    }

    func testAWaitThatBlocksThePoolSaysSo() async {
      let found = await failures {
        await withTaskGroup(of: Void.self) { group in
          let all = DispatchGroup()
          let count = ProcessInfo.processInfo.activeProcessorCount
          for _ in 0..<count { all.enter() }
          @Sendable func synchronousTest() {
            all.leave()
            all.wait()
            let network = MockNetwork()
            network.stub("/turn")
            Task { try await network.session.data(from: Self.url) }
            _ = try? network.waitForRequest(within: .milliseconds(100))
          }
          for _ in 0..<count { group.addTask { synchronousTest() } }
        }
      }
      XCTAssertEqual(
        found.first?.message.components(separatedBy: "\n\n").last,
        "This call was blocking the pool, on which tasks need to run. Use try await nextRequest() instead."
      )
    }

    #if os(Linux)
      private func withFileLimit(_ count: rlim_t, _ body: () async -> Void) async {
        let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
        var old = rlimit()
        getrlimit(resource, &old)
        var low = rlimit(rlim_cur: count, rlim_max: old.rlim_max)
        setrlimit(resource, &low)
        await body()
        setrlimit(resource, &old)
      }

      func testFewOpenFilesGiveARightResultAndNoneAMessage() async {
        let release = DispatchSemaphore(value: 0)
        func addThreads() { for _ in 0..<60 { Thread.detachNewThread { release.wait() } } }
        addThreads()
        await Timeline().settle()
        await withFileLimit(64) { await Timeline().settle() }
        addThreads()
        let found = await failures {
          await withFileLimit(0) {
            await Timeline(limits: .init(busy: .milliseconds(100))).settle()
          }
        }
        for _ in 0..<120 { release.signal() }
        XCTAssertEqual(
          found.map(\.message),
          [
            """
            The timeline cannot move on from 0 s: after 0.1 s of real time, the limit on open files \
            still kept the threads' states from being read.

            Raise the limit with ulimit -n, or look for files that are never closed.
            If it only needs longer, raise timeline.limits.busy.
            """
          ])
      }
    #endif
  }
#endif
