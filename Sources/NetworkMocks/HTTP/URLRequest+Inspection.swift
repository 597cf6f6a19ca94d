import Foundation

// Each way to read the body first undoes gzip or deflate, as a server would.
extension URLRequest {
  /// The URL's query items in order, decoded as a server would: `+` and `%20` are both a space.
  public var decodedQuery: [URLQueryItem] {
    URLParts(url?.absoluteString ?? "").query.map { URLQueryItem(name: $0.name, value: $0.value) }
  }

  /// The decoded value of the first query item with this name.
  public func queryValue(_ name: String) -> String? {
    decodedQuery.first { $0.name == name }?.value
  }

  /// The decoded value of the first field with this name in a URL-encoded or multipart form.
  public func formValue(_ name: String) -> String? {
    formFields.first { $0.name == name }?.value
  }

  /// The parts of a `multipart/form-data` body, in order. It is empty for any other body.
  public var multipartParts: [MultipartPart] {
    MultipartPart.parse(
      readableBody ?? Data(), contentType: value(forHTTPHeaderField: "Content-Type")
    )
    .map(\.part)
  }

  /// The body, decompressed and read as UTF-8, or `nil` if there is no body.
  public var bodyText: String? {
    readableBody.map { String(decoding: $0, as: UTF8.self) }
  }

  /// Decodes the JSON body.
  public func decodeBody<Value: Decodable>(
    as type: Value.Type = Value.self, decoder: JSONDecoder = JSONDecoder()
  ) throws -> Value {
    try decoder.decode(type, from: decodedBody())
  }

  var formFields: [Field] {
    let parts = multipartParts
    guard !parts.isEmpty else { return Field.list(urlEncoded: Array(readableBody ?? Data())[...]) }
    return parts.filter { $0.filename == nil }
      .map { Field(name: $0.name, value: String(decoding: $0.data, as: UTF8.self)) }
  }

  /// Throws a `Misuse` that says why the body cannot be decoded.
  func decodedBody() throws -> Data {
    guard let body = httpBody, !body.isEmpty,
      let coding = ContentCoding(value(forHTTPHeaderField: "Content-Encoding"))
    else { return httpBody ?? Data() }
    do {
      return try coding.decode(body)
    } catch {
      throw Misuse("The request's body cannot be read. \(Misuse.message(of: error))")
    }
  }

  private var readableBody: Data? { httpBody.map { (try? decodedBody()) ?? $0 } }
}
