import Foundation
import TestSupport
import Testing

@Suite struct FailureReporterTests {
  enum Origin: CaseIterable { case test, thread, queue, mainQueue, detachedTask }

  @Test(arguments: Origin.allCases)
  func aFailureLandsInTheTestThatMadeTheMock(from origin: Origin) async {
    let issues = MethodStub<Issue, Bool>(returning: true)
    await withKnownIssue {
      let reporter = FailureReporter("mock", at: CallSite(#fileID, #filePath, 12))
      await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
        @Sendable func fail() {
          reporter.fail("from \(origin)")
          done.resume()
        }
        switch origin {
        case .test: fail()
        case .thread: Thread.detachNewThread(fail)
        case .queue: DispatchQueue.global().async(execute: fail)
        case .mainQueue: DispatchQueue.main.async(execute: fail)
        case .detachedTask: Task.detached { fail() }
        }
      }
    } matching: {
      issues($0)
    }
    #expect(issues.calls.map(\.comments.first?.rawValue) == ["from \(origin)"])
    #expect(issues.calls.first?.sourceLocation?.line == 12)
    #expect(issues.calls.first?.sourceLocation?.fileID == #fileID)
  }

  @Test func aSynchronousTestGetsFailuresFromOtherThreadsBeforeItEnds() {
    let issues = MethodStub<Issue, Bool>(returning: true)
    withKnownIssue {
      let reporter = FailureReporter("mock", at: CallSite("no module", "", 0))
      DispatchQueue.concurrentPerform(iterations: 4) { reporter.fail("\($0)") }
    } matching: {
      issues($0)
    }
    #expect(issues.calls.count == 4)
  }

  @Test func aScopeNeedsNoThreadOfTheCooperativePool() async {
    let ran = MethodStub<String?, Void>()
    let scope = TestScope()
    let cores = ProcessInfo.processInfo.activeProcessorCount
    let (arrived, release) = (DispatchGroup(), DispatchSemaphore(value: 0))
    @Sendable func block() {
      arrived.leave()
      release.wait()
    }
    await withCheckedContinuation { done in
      for _ in 0..<cores {
        arrived.enter()
        Task.detached { block() }
      }
      Thread.detachNewThread {
        // The limit only keeps a fault from hanging the run.
        _ = arrived.wait(timeout: .now() + 5)
        for _ in 0..<2 {
          scope.run { ran(Test.current?.name) }
        }
        for _ in 0..<cores { release.signal() }
        done.resume()
      }
    }
    #expect(ran.calls == [#function, #function])
  }

  @Test func aMocksFailureEndsWithTheTranscript() {
    let found = failures {
      let site = CallSite(#fileID, #filePath, 3)
      let context = MockContext("mock", kind: .network, timeline: Timeline(), at: site)
      context.note("GET / sent")
      context.fail("No stub.")
    }
    #expect(found.map(\.message) == ["No stub.\n\nTranscript:\n  0 s  network   GET / sent"])
  }
}
