import Foundation

/// A request as the server sees it, parsed once for all the stubs that look at it.
final class ReceivedRequest: Sendable {
  /// What is worked out at its first use.
  private struct Derived {
    var body: Result<Data, any Error>?
    var json: JSON??
    var summary: String?
  }

  let urlRequest: URLRequest
  let method: HTTPMethod
  let urlText: String
  let url: URLParts
  /// Whether it is the handshake of a socket from `webSocketSession`.
  let isWebSocket: Bool
  private let derived = Locked(Derived())

  init(_ request: URLRequest, isWebSocket: Bool = false) {
    self.isWebSocket = isWebSocket
    urlRequest = request
    method = HTTPMethod(request.httpMethod ?? "GET")
    urlText = request.url?.absoluteString ?? ""
    url = URLParts(urlText)
  }

  /// A hash that is the same for the repeats of a request.
  var fingerprint: Int {
    var hasher = Hasher()
    hasher.combine(method.description)
    hasher.combine(urlText)
    // `Data` hashes only its start, and bodies often differ in a counter at their end.
    urlRequest.httpBody?.suffix(4096).withUnsafeBytes { hasher.combine(bytes: $0) }
    return hasher.finalize()
  }

  /// The method and URL for messages and the transcript, with credentials masked.
  var summary: String {
    derive(\.summary) { "\(method) \(urlText.masked)" }
  }

  /// The body with its `Content-Encoding` undone, or as it was sent if that cannot be done.
  var body: Data { (try? decoded.get()) ?? urlRequest.httpBody ?? Data() }

  /// Why the body's `Content-Encoding` cannot be undone.
  var codingProblem: String? {
    if case .failure(let error) = decoded { Misuse.message(of: error) } else { nil }
  }

  private var decoded: Result<Data, any Error> {
    derive(\.body) { Result { try urlRequest.decodedBody() } }
  }

  /// The body, if it is JSON.
  var json: JSON? { derive(\.json) { try? JSON(parsing: body) } }

  /// Two threads may both work a value out, and get the same.
  private func derive<Value>(_ path: WritableKeyPath<Derived, Value?>, _ make: () -> Value) -> Value
  {
    if let known = derived.withLock({ $0[keyPath: path] }) { return known }
    let value = make()
    derived.withLock { $0[keyPath: path] = value }
    return value
  }

  func header(_ name: String) -> String? {
    urlRequest.value(forHTTPHeaderField: name)
  }

  /// An error with the details that `URLSession` gives its own.
  ///
  /// One with a description is the mock's own refusal, which a test prints, so its URL is masked.
  func error(_ code: URLError.Code, _ description: String? = nil) -> URLError {
    var details: [String: Any] = [:]
    details[NSURLErrorFailingURLErrorKey] =
      description == nil ? urlRequest.url : URL(string: urlText.masked)
    details[NSLocalizedDescriptionKey] = description
    return URLError(code, userInfo: details)
  }
}
