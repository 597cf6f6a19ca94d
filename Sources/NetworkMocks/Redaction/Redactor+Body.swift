import Foundation

extension Redactor {
  /// Redacts a JSON, XML, multipart, form or text body, and leaves every other byte as it was.
  ///
  /// The content decides, because a `Content-Type` is often missing or wrong.
  mutating func body(_ data: Data, contentType: String?) -> Data {
    let parts = MultipartPart.parse(data, contentType: contentType)
    guard parts.isEmpty else { return multipart(data, with: parts) }
    if data.starts(with: "bplist".utf8) { return binaryPropertyList(data) }
    let bytes = Array(data)[...]
    // Latin-1 text is not UTF-8 but may hold credentials. Binary formats have control characters.
    guard !bytes.contains(where: { $0 < 0x20 && !$0.isWhitespace }) else { return data }
    switch bytes.first(where: { !$0.isWhitespace && $0 < 0x80 }).map(Unicode.Scalar.init) {
    case "<": return Data(json(markup(bytes)))
    case "[" where bytes.contains(UInt8(ascii: "\"")), "{" where JSONTokens(bytes).hasKey:
      return Data(json(quotedValues(bytes, after: ":")))
    default:
      let isForm =
        contentType?.lowercased().contains("urlencoded") == true
        || !bytes.contains { $0.isWhitespace || "\";:".utf8.contains($0) }
      return Data(
        isForm ? credentials(in: form(bytes)) : prose(json(quotedValues(bytes, after: ":"))))
    }
  }

  private mutating func multipart(
    _ data: Data, with parts: [(part: MultipartPart, range: Range<Int>)]
  ) -> Data {
    let labelled = rules.labelledNames(
      among: parts.map { part, _ in
        Field(name: part.name, value: String(decoding: part.data.prefix(200), as: UTF8.self))
      })
    var result = data
    for (part, range) in parts.reversed() {
      let content =
        labelled.contains(part.name) || rules.covers(path: part.name)
        ? Data(hide(String(decoding: part.data, as: UTF8.self)).utf8)
        : body(part.data, contentType: nil)
      result.replaceSubrange(range, with: content)
    }
    return result
  }

  /// One that holds a secret becomes XML, which Foundation's decoders read just the same.
  private mutating func binaryPropertyList(_ data: Data) -> Data {
    guard let xml = PropertyList.xml(from: data) else { return data }
    let redacted = Data(json(markup(Array(xml)[...])))
    return redacted == xml ? data : redacted
  }
}
