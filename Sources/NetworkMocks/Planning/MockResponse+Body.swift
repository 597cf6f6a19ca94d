import Foundation

extension MockResponse {
  /// Sets the body to a JSON object. Its values may be literals, `nil` or `Encodable` models.
  @discardableResult
  public func json(
    _ object: [String: Any?],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) { try JSON.encode(JSONLiteral(object)) }
  }

  /// Sets the body to a JSON array. Its elements may be literals, `nil` or `Encodable` models.
  @discardableResult
  public func json(
    _ array: [Any?],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) { try JSON.encode(JSONLiteral(array)) }
  }

  /// Sets the body to a value's JSON. Without an encoder of yours, keys are sorted.
  ///
  /// `Data` is sent as it is. A `String` becomes a JSON string. For text that is JSON already,
  /// use `json(text:)`.
  @discardableResult
  public func json(
    _ value: some Encodable, encoder: JSONEncoder? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) { try JSON.encode(value, with: encoder) }
  }

  /// Sets the body to text that must be JSON. To send broken JSON, use `text(_:contentType:)`.
  @discardableResult
  public func json(
    text: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    setJSON(at: CallSite(fileID, filePath, line)) {
      let data = Data(text.utf8)
      do {
        _ = try JSON(checking: data)
      } catch {
        throw Misuse("\(Misuse.message(of: error))\n\nTo send it as it is, use text(_:).")
      }
      return data
    }
  }

  /// Sets the body to text, in UTF-8.
  @discardableResult
  public func text(
    _ text: String, contentType: String = "text/plain; charset=utf-8",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    data(Data(text.utf8), contentType: contentType, fileID: fileID, filePath: filePath, line: line)
  }

  /// Sets the body to these bytes.
  @discardableResult
  public func data(
    _ data: Data, contentType: String? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      try HeaderFields.validate("Content-Type", contentType ?? "")
      edit { $0.setBody(data, type: contentType) }
    }
  }

  /// Sets the body to a file's content, with the type that its extension implies.
  ///
  /// Without a bundle, the file is looked for beside the test's source file, then in each
  /// `Fixtures` folder from there up to the package's root, then in the test's bundle.
  @discardableResult
  public func fixture(
    _ name: String, in bundle: Bundle? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let fixture = try Fixture(name, in: bundle, near: "\(filePath)")
      edit { $0.setBody(fixture.data, type: fixture.contentType) }
    }
  }

  /// Sets the body to the content of the file at a URL, with the type that its extension implies.
  @discardableResult
  public func fixture(
    _ url: URL,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let fixture = try Fixture(url)
      edit { $0.setBody(fixture.data, type: fixture.contentType) }
    }
  }

  private func setJSON(at site: CallSite, _ make: () throws -> Data) -> Self {
    attempt(at: site) {
      let data = try make()
      edit { $0.setBody(data, type: "application/json") }
    }
  }
}

extension ResponsePlan {
  mutating func setBody(_ data: Data, type: String?) {
    (body, streamed, contentType) = (data, nil, type)
  }
}
