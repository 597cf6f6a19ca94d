import Foundation

/// Marks the `URLProtocol` classes that lead to a mock, which a real request must go past.
protocol MockingProtocol {}

/// The real network, one hop at a time.
///
/// It follows no redirect, answers no challenge and keeps no cookie. The mock does all that, so
/// each hop is checked against the named hosts and recorded.
/// Sendable because `Locked` guards its only state.
final class Upstream: NSObject, URLSessionDataDelegate, @unchecked Sendable {
  typealias Outcome = Result<(HTTPURLResponse, Data), any Error>
  /// `firstByte` is the `Duration.uptime` at which the body began to arrive.
  typealias Completion = @Sendable (Outcome, _ firstByte: Duration?) -> Void

  private final class Transfer: Sendable {
    private struct State {
      var completion: Completion?
      var body = Data()
      var firstByte: Duration?
    }

    let task = Locked<URLSessionTask?>(nil)
    private let state: Locked<State>

    init(completion: @escaping Completion) { state = Locked(State(completion: completion)) }

    var body: Data { state.withLock { $0.body } }

    func append(_ data: Data, at time: Duration) {
      state.withLock { state in
        state.body.append(data)
        state.firstByte = state.firstByte ?? time
      }
    }

    /// Only the first outcome counts.
    func finish(_ outcome: Outcome) {
      let (completion, firstByte) = state.withLock { ($0.completion.take(), $0.firstByte) }
      completion?(outcome, firstByte)
    }
  }

  static let shared = Upstream()

  private static let session: URLSession = {
    let configuration = URLSessionConfiguration.ephemeral
    configuration.protocolClasses?.removeAll { $0 is any MockingProtocol.Type }
    configuration.httpCookieStorage = nil
    configuration.urlCredentialStorage = nil
    configuration.urlCache = nil
    return URLSession(configuration: configuration, delegate: shared, delegateQueue: nil)
  }()

  /// On Linux, making or cancelling a task waits for a queue that all sessions share. The caller may be
  /// on that queue, or may be a job of a simulation in which another job is, so it is done here.
  private static let queue = RealWork.run { DispatchQueue(label: "Understudy.Upstream") }

  private let transfers = Locked<[Int: Transfer]>([:])

  /// Whether the caller is sending one of these requests, which no interception may take.
  @TaskLocal static var isSending = false

  /// Returns a function that cancels the request.
  func send(_ request: URLRequest, completion: @escaping Completion) -> @Sendable () -> Void {
    let transfer = Transfer(completion: completion)
    onQueue {
      let task = Self.session.dataTask(with: request)
      transfer.task.replace(with: task)
      self.transfers.withLock { $0[task.taskIdentifier] = transfer }
      task.resume()
    }
    return {
      self.onQueue { transfer.task.value?.cancel() }
      // A completion is never called inside the call that has caused it.
      DispatchQueue(label: "Understudy.Cancelled").async {
        transfer.finish(.failure(URLError(.cancelled)))
      }
    }
  }

  private func onQueue(_ work: @escaping @Sendable () -> Void) {
    RealWork.run { Self.queue.async { RealWork.run { Self.$isSending.bind(true, during: work) } } }
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    transfers.withLock { $0[dataTask.taskIdentifier] }?.append(data, at: .uptime)
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    guard let transfer = transfers.withLock({ $0.removeValue(forKey: task.taskIdentifier) }) else {
      return
    }
    guard error == nil, let response = task.response as? HTTPURLResponse else {
      return transfer.finish(.failure(error ?? URLError(.badServerResponse)))
    }
    transfer.finish(.success((response, transfer.body)))
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    willPerformHTTPRedirection response: HTTPURLResponse, newRequest request: URLRequest,
    completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    completionHandler(nil)
  }

  #if canImport(FoundationNetworking)
    // Left to itself, a Basic challenge hangs here. By now the whole response has arrived.
    func urlSession(
      _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
      completionHandler:
        @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
      urlSession(session, task: task, didCompleteWithError: nil)
      completionHandler(.cancelAuthenticationChallenge, nil)
    }
  #endif
}
