#if canImport(FoundationNetworking)
  import Foundation

  /// The connection on Linux, where a `URLProtocol` must do much of the session's work itself.
  ///
  /// Sendable because `queue` guards every variable. It is the task's own queue, so that no
  /// call to the client can cross a cancellation, which would trap.
  final class EmulatedConnection: Connection, @unchecked Sendable {
    let settings: SessionSettings
    /// Why the request cannot be mocked.
    let refusal: String?
    let isAwaited: Bool
    let task: URLSessionTask?
    let internals: TaskInternals
    private let request: URLRequest
    private let queue: DispatchQueue
    /// The thread that is inside `startLoading()`, and so already on the task's queue.
    private let starter = Locked<pthread_t?>(nil)

    /// Nil once the request is over.
    private var loader: URLProtocol?
    private var onCancel: (@Sendable () -> Void)?
    /// What arrived while the task was suspended. Nil while it runs.
    private var backlog: [Delivery]?
    private var response: HTTPURLResponse?
    private var joinedBody = Data()
    private var download: Download?
    private lazy var receiver = internals.receiver

    /// Call this in `startLoading()`.
    init(
      _ loader: URLProtocol, route: Route,
      missing: [String] = PrivateDetails.missing
    ) {
      self.loader = loader
      internals = TaskInternals(loader.task)
      task = loader.task
      queue = internals.workQueue ?? DispatchQueue(label: "Understudy.Connection")
      let configuration = internals.session?.configuration
      var settings =
        internals.session.map { route.settings(of: $0, for: loader.task) }
        ?? SessionSettings(cookies: route.server?.cookies)
      if let configuration { settings.addWhatRequestsLack(from: configuration) }
      var request = loader.request.adding(configuration?.httpAdditionalHeaders)
      let storage =
        configuration == nil ? HTTPCookieStorage.shared : configuration?.httpCookieStorage
      // Foundation picks cookies without regard to their paths or ages, so they are picked again.
      if settings.suppliedCookies(of: request, from: storage) {
        request.setValue(nil, forHTTPHeaderField: "Cookie")
      }
      (self.settings, self.request) = (
        settings, settings.addingCookies(to: request, ifItHasNone: true)
      )
      refusal =
        PrivateDetails.problem(missing: missing)
        ?? (task is URLSessionWebSocketTask ? Self.webSocketRefusal : nil)
      isAwaited = InlineCompletion.isOn(for: task)
      // Foundation cancels an `async` call only after starting it. No server could answer in between.
      if route.isSenderCancelled, isAwaited { backlog = [] }
    }

    func open(
      onCancel: @escaping @Sendable () -> Void,
      then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void
    ) {
      self.onCancel = onCancel
      if task != nil { starter.replace(with: pthread_self()) }
      defer { starter.replace(with: nil) }
      guard task is URLSessionUploadTask || request.httpBody != nil || request.httpBodyStream != nil
      else { return receive(.success(request)) }
      readBody(of: request, then: receive)
    }

    /// Fails the request. Call this in `startLoading()`, in place of `open`.
    func refuse(with error: URLError) { pass(.failure(error)) }

    func deliver(_ deliveries: [Delivery]) {
      enqueue { for delivery in deliveries { self.pass(delivery) } }
    }

    func stop() {
      let isSuspended = task?.state == .suspended
      onQueue {
        guard !isSuspended else {
          self.backlog = self.backlog ?? []
          return
        }
        let onCancel = self.onCancel
        self.close()
        onCancel?()
      }
    }

    func resume() {
      onQueue {
        let backlog = self.backlog
        self.backlog = nil
        backlog?.forEach(self.pass)
      }
    }

    private func enqueue(_ work: @escaping @Sendable () -> Void) {
      starter.value == pthread_self() ? work() : queue.async(execute: work)
    }

    /// For the calls that Foundation makes, which are already on the task's queue.
    private func onQueue(_ work: () -> Void) {
      task != nil ? work() : queue.sync(execute: work)
    }

    private func pass(_ delivery: Delivery) {
      guard let loader, let client = loader.client else { return }
      guard backlog == nil else { return backlog?.append(delivery) ?? () }
      switch delivery {
      case .sent(let bytes, let total, let expected): reportUpload(bytes, total, of: expected)
      case .head(let head):
        let response = UnauthorizedResponse.wrapping(head)
        self.response = response
        client.urlProtocol(loader, didReceive: response, cacheStoragePolicy: .notAllowed)
        if task is URLSessionDownloadTask { attemptWrite { download = try Download() } }
      case .body(let data) where download != nil: attemptWrite { try save(data) }
      case .body(let data):
        if internals.session?.delegate != nil, case .sessionDelegate = receiver {
          return client.urlProtocol(loader, didLoad: data)
        }
        // A completion handler gets only the last piece that is loaded, so they are joined here.
        if joinedBody.isEmpty { joinedBody = data } else { joinedBody.append(data) }
      case .end:
        // A task that is being cancelled completes by itself, and a second completion traps.
        guard task?.state != .canceling else { return }
        if !joinedBody.isEmpty { client.urlProtocol(loader, didLoad: joinedBody) }
        download.take()?.finish(loader)
        InlineCompletion.turnOff(for: task)
        UnauthorizedResponse.finish(loader, after: response)
        close()
      case .failure(let error):
        guard task?.state != .canceling else { return }
        // Only this ends the `receive()` calls of a WebSocket.
        (task as? URLSessionWebSocketTask)?.cancel()
        InlineCompletion.turnOff(for: task)
        client.urlProtocol(loader, didFailWithError: error)
        close()
      }
    }

    private func attemptWrite(_ write: () throws -> Void) {
      do { try write() } catch { pass(.failure(URLError(.cannotWriteToFile))) }
    }

    private func save(_ data: Data) throws {
      guard let task = task as? URLSessionDownloadTask, let session = internals.session else {
        return
      }
      let expected = response?.expectedContentLength ?? -1
      try download?.append(data, for: task, of: expected)
      guard let delegate = progressDelegate as? any URLSessionDownloadDelegate else { return }
      session.delegateQueue.addOperation { [written = download?.bytesWritten ?? 0] in
        delegate.urlSession(
          session, downloadTask: task, didWriteData: Int64(data.count), totalBytesWritten: written,
          totalBytesExpectedToWrite: expected)
      }
    }

    private var progressDelegate: (any URLSessionTaskDelegate)? {
      if case .completionHandler(let own) = receiver { own } else { task?.delegate }
    }

    private func close() {
      download.take()?.discard()
      (loader, onCancel, backlog, joinedBody) = (nil, nil, nil, Data())
    }

    private func reportUpload(_ bytes: Int, _ total: Int, of expected: Int) {
      guard let session = internals.session, let task, let delegate = progressDelegate else {
        return
      }
      session.delegateQueue.addOperation {
        delegate.urlSession(
          session, task: task, didSendBodyData: Int64(bytes), totalBytesSent: Int64(total),
          totalBytesExpectedToSend: Int64(expected))
      }
    }

    // MARK: Asking the delegate

    // Foundation traps on a redirect from a protocol, and retries a challenge on the real network.
    // So the delegate is asked from here, on its own queue.

    func redirect(
      to request: URLRequest, after response: HTTPURLResponse, in context: MockContext,
      decide: @escaping @Sendable (RedirectDecision) -> Void
    ) {
      let request = settings.addingCookies(to: request)
      askDelegate { delegate, session, task in
        delegate.urlSession(
          session, task: task, willPerformHTTPRedirection: response, newRequest: request,
          completionHandler: { decide($0.map(RedirectDecision.follow) ?? .declined) })
      } otherwise: {
        decide(.follow(request))
      }
    }

    func ask(_ challenge: URLAuthenticationChallenge) {
      askDelegate { delegate, session, task in
        delegate.urlSession(session, task: task, didReceive: challenge) { disposition, credential in
          switch (disposition, credential) {
          case (.useCredential, let credential?): challenge.sender?.use(credential, for: challenge)
          case (.performDefaultHandling, _):
            challenge.sender?.performDefaultHandling(for: challenge)
          case (.cancelAuthenticationChallenge, _): challenge.sender?.cancel(challenge)
          default: challenge.sender?.continueWithoutCredential(for: challenge)
          }
        }
      } otherwise: {
        challenge.sender?.performDefaultHandling(for: challenge)
      }
    }

    func readBody(
      of request: URLRequest,
      then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void
    ) {
      switch task is URLSessionUploadTask ? internals.body : nil {
      case nil, .some(.none): request.readBody(from: request.httpBodyStream, then: receive)
      case .stream(let stream): request.readBody(from: stream, then: receive)
      case .data(let data): receive(.success(request.withBody(data)))
      case .file(let url):
        let data = url.isFileURL ? try? Data(contentsOf: url) : nil
        receive(
          data.map { .success(request.withBody($0)) } ?? .failure(URLError(.fileDoesNotExist)))
      case .fromDelegate:
        askDelegate {
          $0.urlSession(
            $1, task: $2,
            needNewBodyStream: { stream in
              request.readBody(from: stream ?? request.httpBodyStream, then: receive)
            })
        } otherwise: {
          request.readBody(from: request.httpBodyStream, then: receive)
        }
      }
    }

    private func askDelegate(
      _ question:
        @escaping @Sendable (any URLSessionTaskDelegate, URLSession, URLSessionTask) -> Void,
      otherwise: () -> Void
    ) {
      guard let task, let delegate = task.delegate, let session = internals.session else {
        return otherwise()
      }
      session.delegateQueue.addOperation { question(delegate, session, task) }
    }
  }

  extension SessionSettings {
    /// Apple's session applies these itself, or puts them in the request.
    fileprivate mutating func addWhatRequestsLack(from configuration: URLSessionConfiguration) {
      requestTimeout = configuration.timeoutIntervalForRequest
      resourceTimeout = configuration.timeoutIntervalForResource
      acceptsCookies = configuration.httpCookieAcceptPolicy != .never
      credentialStorage = configuration.urlCredentialStorage
    }
  }

  extension URLRequest {
    fileprivate func adding(_ headers: [AnyHashable: Any]?) -> URLRequest {
      var request = self
      for (name, value) in headers ?? [:] where request.value(forHTTPHeaderField: "\(name)") == nil
      {
        request.setValue("\(value)", forHTTPHeaderField: "\(name)")
      }
      return request
    }
  }
#endif
