#if canImport(XCTest)
  import TestSupport
  import TestWorkloads
  import Testing
  import XCTest

  // These fail for real, so they run only in the child process that `RealFailureTests` starts.
  // A comment marks each line that a failure must point at.

  final class FailingOnPurpose: XCTestCase {
    private static let leftOver = Locked<Timeline?>(nil)

    override func setUpWithError() throws { try XCTSkipUnless(isFailingOnPurpose) }

    func test1ExplorationAsTheFirstUse() async {
      await Timeline.explore { timeline in
        let last = await raceTwoLookups(on: timeline).last
        XCTAssertEqual(last, "new")  // first exploration
      }
    }

    func test2ExplorationThenAnAssertion() async {
      await Timeline.explore { timeline in
        let last = await raceTwoLookups(on: timeline).last
        XCTAssertEqual(last, "new")  // second exploration
      }
      XCTFail("afterwards")  // afterwards
    }

    func test3PassesAndLeavesATimeline() async {
      await Timeline.explore(runs: 3) { timeline in XCTAssertEqual(timeline.elapsed, .zero) }
      Self.leftOver.replace(with: Timeline(fileID: "App/Old.swift", line: 1))
    }

    func test4UsesTheOldTimeline() {
      Self.leftOver.value?.schedule(after: .seconds(-1)) {}  // outlived
      Self.leftOver.value?.advance(by: .zero)
    }

    func test5FailsOnAnotherThread() {
      let timeline = Timeline()
      let group = DispatchGroup()
      DispatchQueue.global().async(group: group) { timeline.advance(by: .seconds(-1)) }  // thread
      group.wait()
    }

    func test6GetsStuck() async throws {
      let timeline = Timeline(limits: .init(stuck: .milliseconds(10)))
      try await timeline.run { _ = await Wait<Void>().outcome() }  // stuck
    }

    func test7FailsInAnotherFile() async {
      await Timeline.explore { _ in
        XCTFail("helper", file: "/Helper.swift", line: 9)
      }
    }

    func test8LeavesWorkBehind() {
      let timeline = Timeline()
      timeline.note("began")
      Task {
        await Workload.mainActorChain.perform()
        timeline.schedule(after: .seconds(-1)) {}  // left behind
      }
    }
  }

  final class SharingAMockOnPurpose: XCTestCase {
    private static let shared = Locked<MockContext?>(nil)

    override class func setUp() {
      let site = CallSite(#fileID, #filePath, #line)
      shared.replace(with: MockContext("mock", kind: .event, timeline: nil, at: site))
    }

    override func setUpWithError() throws { try XCTSkipUnless(isFailingOnPurpose) }

    func test1() { for _ in 0..<2 { Self.shared.value?.fail("No stub.", cause: "GET /a") } }
    func test2() { test1() }
  }

  final class TearingDownOnPurpose: XCTestCase {
    private let stored = Timeline()
    private var timeline: Timeline?
    private var cancelledInTearDown: Task<Void, Never>?
    private static let kept = Locked<Timeline?>(nil)
    private static let nextTestBegan = Wait<Void>()

    override func setUpWithError() throws {
      try XCTSkipUnless(isFailingOnPurpose)
      timeline = Timeline()
    }

    override func tearDown() {
      timeline?.expectNothingScheduled()
      cancelledInTearDown?.cancel()
    }

    func test1PassesFirst() {}

    func test2LeaksASleeper() {
      Task { [timeline] in try await timeline?.clock.sleep(for: .seconds(5)) }
    }

    func test3HasASleeperThatFailsOnceCancelled() {
      stored.advance(by: .zero)
      Task { [stored] in
        try? await stored.clock.sleep(for: .seconds(5))
        print("The sleeper woke.")
        stored.schedule(after: .seconds(-1)) {}
        XCTFail("woken")
      }
    }

    func test4CancelsItsSleeperInTearDown() {
      let timeline = Timeline()
      cancelledInTearDown = Task {
        try? await timeline.clock.sleep(for: .seconds(5))
        await Workload.mainActorChain.perform()
        timeline.schedule(after: .seconds(-1)) {}
      }
    }

    func test5LeavesATaskThatSleepsLater() {
      let timeline = Timeline()
      Task {
        _ = await TearingDownOnPurpose.nextTestBegan.outcome()
        try await timeline.clock.sleep(for: .seconds(5))
      }
    }

    func test6PassesBesideThatTask() async {
      Self.nextTestBegan.answer(())
      await Timeline().settle()
      Self.kept.replace(with: Timeline(limits: .init(stuck: .milliseconds(10))))
    }

    func test7SleepsOnAnOldTimeline() async {
      try? await Self.kept.value?.clock.sleep(for: .seconds(5))
    }
  }

  @Suite(.enabled(if: isFailingOnPurpose)) struct FailingOnPurposeInSwiftTesting {
    @Test func explores() async {
      await Timeline.explore { timeline in
        #expect(timeline.seed != 5)  // third exploration
      }
    }

    @Test func getsStuck() async throws {
      let timeline = Timeline(limits: .init(stuck: .milliseconds(10)))
      try await timeline.run { _ = await Wait<Void>().outcome() }
    }

    #if compiler(>=6.1)
      @Test(.understudy) func failsWithTheTrait() {
        let timeline = Timeline()
        timeline.note("began")
        #expect(timeline.elapsed > .zero)
      }
    #endif

    @Test func makesItsMockOutsideTheTest() async {
      await Task.detached { Timeline().advanceBackwards() }.value
    }
  }

  extension Timeline {
    fileprivate func advanceBackwards() { advance(by: .seconds(-1)) }  // no test
  }

  @Suite(.serialized, .enabled(if: isFailingOnPurpose)) struct KeepingAMockOnPurpose {
    private static let kept = Timeline(fileID: "App/Kept.swift", line: 4)

    @Test func first() { Self.kept.advance(by: .zero) }

    @Test func second() { for _ in 0..<2 { Self.kept.advance(by: .zero) } }
  }
#endif
