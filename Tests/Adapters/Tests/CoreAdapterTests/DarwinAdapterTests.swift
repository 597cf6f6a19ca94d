import DarwinStandIn
import Testing

@testable import UnderstudyCore

@Suite struct DarwinAdapterTests {
  private func info(_ state: Int32) -> thread_basic_info {
    var info = thread_basic_info()
    info.run_state = state
    info.user_time.seconds = 2
    info.system_time.microseconds = 5
    return info
  }

  @Test func listsTheOtherThreadsAndGivesBackWhatTheKernelLent() {
    let kernel = Kernel()
    kernel.threads = [
      1: info(TH_STATE_RUNNING), 2: info(TH_STATE_WAITING), 3: info(TH_STATE_RUNNING),
      4: info(TH_STATE_UNINTERRUPTIBLE), 5: nil,
    ]
    let samples = Kernel.$current.withValue(kernel, operation: MachThreads.list)
    #expect(samples?.map(\.isRunning) == [false, true, true, true])
    #expect(samples?.first?.thread == SleepingThread(id: 2, progress: 2_000_005))
    #expect(kernel.heldPorts == 0 && kernel.heldBytes == 0)
  }

  @Test func aKernelThatRefusesGivesNoList() {
    #expect(MachThreads.list() == nil)
  }

  @MainActor @Test func onlyTheFailuresThatARunTakesAreExpected() throws {
    let taken = MethodStub<CapturedFailure, Bool>(returning: false)
    taken.returns(inOrder: [true, false])
    divertExpectedFailures { taken($0) }

    let options = try #require(XCTExpectedFailure.registered)
    let issue = XCTIssue("not equal", path: "/Tests/A.swift", line: 4)
    #expect(!options.isStrict)
    #expect([options.issueMatcher(issue), options.issueMatcher(issue)] == [true, false])
    #expect(taken.calls.first == CapturedFailure("not equal", filePath: "/Tests/A.swift", line: 4))
  }
}
