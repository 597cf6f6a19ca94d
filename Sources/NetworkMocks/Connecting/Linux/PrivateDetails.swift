#if canImport(FoundationNetworking)
  import Foundation

  /// Checks, at first use, the private details of swift-corelibs-foundation that the mock relies on.
  ///
  /// Without one of them a request could trap or hang, so each is then refused with one failure.
  enum PrivateDetails {
    /// First read this off the sessions' queue, since making a task uses it.
    static let missing: [String] = {
      let session = URLSession(configuration: .ephemeral)
      // The task is never resumed.
      let task = session.uploadTask(
        with: URLRequest(url: URL(fileURLWithPath: "/")), from: Data([1]))
      let internals = TaskInternals(task)
      let onQueue = internals.workQueue?.sync {
        (hasReceiver: internals.receiver != nil, isKnown: SessionQueueFence.isOnSessionsQueue)
      }
      let hasBody = if case .data = internals.body { true } else { false }
      return [
        ("URLSessionTask.session", internals.session === session),
        ("URLSessionTask.workQueue", onQueue != nil), ("URLSessionTask.knownBody", hasBody),
        ("URLSessionTask._callCompletionHandlerInline", InlineCompletion.offset != nil),
        ("URLSession.taskRegistry", onQueue?.hasReceiver ?? true),
        ("the label of the sessions' queue", onQueue?.isKnown ?? true),
      ].filter { !$1 }.map(\.0)
    }()

    static func problem(missing: [String]) -> String? {
      guard !missing.isEmpty else { return nil }
      return "This toolchain's Foundation lacks what MockNetwork needs on Linux: "
        + "\(missing.joined(separator: ", ")). Update Understudy, or use MockURLSession."
    }
  }
#endif
