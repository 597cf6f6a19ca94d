import Foundation

extension URLRequest {
  /// The largest body that is read from a stream, so that an endless one cannot fill the memory.
  static let streamedBodyLimit = 1 << 30

  func withBody(_ body: Data?) -> URLRequest {
    var request = self
    request.httpBodyStream = nil
    request.httpBody = body
    return request
  }

  /// Moves a stream into `httpBody`. It reads on a queue of its own, because a stream may block.
  func readBody(
    from stream: InputStream?, limit: Int = streamedBodyLimit,
    then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void
  ) {
    // The session hands the stream over, and nothing else reads it.
    guard let stream = stream.map(UncheckedSendable.init) else { return receive(.success(self)) }
    DispatchQueue(label: "Understudy.RequestBody").async {
      let stream = stream.value
      stream.open()
      defer { stream.close() }
      var (body, buffer) = (Data(), [UInt8](repeating: 0, count: 65_536))
      while body.count <= limit {
        let count = stream.read(&buffer, maxLength: buffer.count)
        if count == 0 { return receive(.success(withBody(body))) }
        if count < 0 { return receive(.failure(URLError(.requestBodyStreamExhausted))) }
        body.append(contentsOf: buffer[..<count])
      }
      receive(.failure(URLError(.dataLengthExceedsMaximum)))
    }
  }
}
