#if canImport(FoundationNetworking)
  import Foundation

  /// Checks, at first use, the private details of swift-corelibs-foundation that the mock relies on.
  ///
  /// Without one of them a request could trap or hang, so each is then refused with one failure.
  enum PrivateDetails {
    /// First read this off the sessions' queue, since making a task uses it.
    static let missing: [String] = RealWork.run {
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
        ("URLSessionTask._callCompletionHandlerInline", InlineCompletion.property != nil),
        ("URLProtocol.properties and a task's counts of bytes", Download.isPossible),
        (
          "tables of methods that can be changed",
          BuiltInProtocols.slot != nil && SessionWebSockets.areWatched
        ),
        ("URLSession.taskRegistry", onQueue?.hasReceiver ?? true),
        ("the label of the sessions' queue", onQueue?.isKnown ?? true),
        ("a way to finish with status 401", finishes(with: UnauthorizedResponse.wrapping)),
      ].filter { !$1 }.map(\.0)
    }

    /// Whether a task that is given a Basic challenge completes, and looks for no credential.
    static func finishes(with wrap: (HTTPURLResponse) -> HTTPURLResponse) -> Bool {
      let (configuration, storage) = (URLSessionConfiguration.ephemeral, EmptyStorage())
      configuration.urlCredentialStorage = storage
      guard let url = URL(string: "http://localhost/"),
        let challenge = HTTPURLResponse(
          url: url, statusCode: 401, httpVersion: nil,
          headerFields: ["WWW-Authenticate": #"Basic realm="probe""#])
      else { return false }
      // This task is never resumed either.
      let task = URLSession(configuration: configuration).dataTask(with: url)
      let loader = URLProtocol(task: task, cachedResponse: nil, client: nil)
      TaskInternals(task).workQueue?.sync {
        let response = wrap(challenge)
        loader.client?.urlProtocol(loader, didReceive: response, cacheStoragePolicy: .notAllowed)
        UnauthorizedResponse.finish(loader, after: response)
      }
      return task.state == .completed && !storage.wasAsked.value
    }

    /// Sendable because `Locked` guards what it adds.
    private final class EmptyStorage: URLCredentialStorage, @unchecked Sendable {
      let wasAsked = Locked(false)

      override func credentials(for space: URLProtectionSpace) -> [String: URLCredential]? {
        wasAsked.replace(with: true)
        return nil
      }
    }

    static func problem(missing: [String] = missing) -> String? {
      guard !missing.isEmpty else { return nil }
      return "This toolchain's Foundation lacks what MockNetwork needs on Linux: "
        + "\(missing.joined(separator: ", ")). Update Understudy, or use MockURLSession."
    }
  }
#endif
