import Foundation
import NetworkMocks

/// A session delegate that writes down its calls. Sendable because `Locked` guards its state.
final class DelegateLog: NSObject, URLSessionDataDelegate, @unchecked Sendable {
  private let log = Locked<[String]>([])
  private let completion = Wait<Void>()
  private let followsRedirects: Bool
  private let passwords: Locked<[String]>
  private let disposition: URLSession.AuthChallengeDisposition
  private let upload: String?
  let firstData = Wait<Void>()

  /// Challenges get the passwords in turn, and then `disposition`.
  init(
    followsRedirects: Bool = true, passwords: [String] = [],
    then disposition: URLSession.AuthChallengeDisposition = .performDefaultHandling,
    upload: String? = nil
  ) {
    self.followsRedirects = followsRedirects
    self.passwords = Locked(passwords)
    self.disposition = disposition
    self.upload = upload
  }

  var calls: [String] { log.value }

  func session(_ configuration: URLSessionConfiguration) -> URLSession {
    URLSession(configuration: configuration, delegate: self, delegateQueue: nil)
  }

  /// Runs a request as a delegate-driven task, and returns the calls.
  func run(_ request: URLRequest, _ configuration: URLSessionConfiguration) async throws -> [String]
  {
    session(configuration).dataTask(with: request).resume()
    return try await completed()
  }

  func completed() async throws -> [String] {
    try await completion.awaited()
    return calls
  }

  private func add(_ call: String) { log.withLock { $0.append(call) } }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    add("response \((response as? HTTPURLResponse)?.statusCode ?? 0)")
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    add("data \(String(decoding: data, as: UTF8.self))")
    firstData.answer(())
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    add(error.map { "error \(($0 as NSError).code)" } ?? "complete")
    completion.answer(())
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    willPerformHTTPRedirection response: HTTPURLResponse, newRequest request: URLRequest,
    completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    add("redirect \(response.statusCode) \(request.httpMethod ?? "") \(request.url?.path ?? "")")
    completionHandler(followsRedirects ? request : nil)
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler:
      @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
  ) {
    add("challenge \(challenge.protectionSpace.realm ?? "") \(challenge.previousFailureCount)")
    guard let password = passwords.withLock({ $0.isEmpty ? nil : $0.removeFirst() }) else {
      return completionHandler(disposition, nil)
    }
    completionHandler(
      .useCredential, URLCredential(user: "ada", password: password, persistence: .none))
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64,
    totalBytesSent: Int64, totalBytesExpectedToSend: Int64
  ) {
    add("sent \(totalBytesSent)")
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
  ) {
    completionHandler(upload.map { InputStream(data: Data($0.utf8)) })
  }
}
