#if canImport(FoundationNetworking)
  import Foundation
  import Testing

  @testable import NetworkMocks

  /// These fail when a toolchain renames what the mock reads from a task.
  @Suite struct TaskInternalsTests {
    let session = MockNetwork().session

    @Test func theSessionQueueAndBodyAreFound() {
      let task = session.uploadTask(with: request("/a", method: "POST"), from: Data([1, 2]))
      defer { task.cancel() }
      let internals = TaskInternals(task)
      #expect(internals.session === session)
      #expect(internals.workQueue != nil)
      guard case .data(Data([1, 2])) = internals.body else {
        Issue.record("The body is \(String(describing: internals.body)).")
        return
      }
    }

    @Test func aCompletionHandlerIsToldFromADelegate() {
      let tasks = [
        session.dataTask(with: request("/a")), session.dataTask(with: request("/a")) { _, _, _ in },
      ]
      defer { for task in tasks { task.cancel() } }
      let receivers = tasks.map(TaskInternals.init).map { internals in
        internals.workQueue?.sync { internals.receiver.map { "\($0)" } }
      }
      #expect(receivers == ["sessionDelegate", "completionHandler(taskDelegate: nil)"])
    }

    @Test func theCheckOfA401NoticesAChallenge() {
      #expect(!PrivateDetails.finishes { $0 })
    }

    @Test func thisToolchainHasEveryDetail() {
      #expect(PrivateDetails.missing == [])
    }
  }
#endif
