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

  private struct Transfer {
    let completion: Completion
    var body = Data()
    var firstByte: Duration?

    mutating func append(_ data: Data, at time: Duration) {
      body.append(data)
      firstByte = firstByte ?? time
    }

    func finish(_ outcome: Outcome) { completion(outcome, firstByte) }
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

  private let transfers = Locked<[Int: Transfer]>([:])

  /// Whether the caller is sending one of these requests, which no interception may take.
  @TaskLocal static var isSending = false

  /// Returns a function that cancels the request.
  func send(_ request: URLRequest, completion: @escaping Completion) -> @Sendable () -> Void {
    let task = RealWork.run {
      Self.$isSending.bind(true) {
        let task = Self.session.dataTask(with: request)
        transfers.withLock { $0[task.taskIdentifier] = Transfer(completion: completion) }
        task.resume()
        return task
      }
    }
    return {
      guard let transfer = self.take(task) else { return }
      // On Linux the caller may be on the sessions' queue, where cancel() would deadlock.
      DispatchQueue(label: "Understudy.Upstream").async {
        RealWork.run { task.cancel() }
        transfer.finish(.failure(URLError(.cancelled)))
      }
    }
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    let now = Duration.uptime
    transfers.withLock { $0[dataTask.taskIdentifier]?.append(data, at: now) }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    guard let transfer = take(task) else { return }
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

  private func take(_ task: URLSessionTask) -> Transfer? {
    transfers.withLock { $0.removeValue(forKey: task.taskIdentifier) }
  }
}
