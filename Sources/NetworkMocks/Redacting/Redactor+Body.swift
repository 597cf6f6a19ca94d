import Foundation

extension Redactor {
  /// Redacts a JSON, XML, multipart, form or text body, and leaves every other byte as it was.
  ///
  /// The content decides, because a `Content-Type` is often missing or wrong.
  mutating func body(_ data: Data, contentType: String?) -> Data {
    let parts = MultipartPart.parse(data, contentType: contentType)
    guard parts.isEmpty else {
      var result = data
      for (part, range) in parts.reversed() {
        let content =
          rules.covers(part.name)
          ? Data(hide(String(decoding: part.data, as: UTF8.self)).utf8)
          : body(part.data, contentType: nil)
        result.replaceSubrange(range, with: content)
      }
      return result
    }
    let bytes = Array(data)[...]
    // Latin-1 text is not UTF-8 but may hold credentials. Binary formats have control characters.
    guard !bytes.contains(where: { $0 < 0x20 && !$0.isWhitespace }) else { return data }
    if bytes.first(where: { !$0.isWhitespace && $0 < 0x80 }) == UInt8(ascii: "<") {
      return Data(json(markup(bytes)))
    }
    let first = bytes.first { !$0.isWhitespace && $0 < 0x80 }
    let isJSON = first.map("{[".utf8.contains) == true && bytes.contains(UInt8(ascii: "\""))
    if isJSON { return Data(json(quotedValues(bytes, after: ":"))) }
    let isForm =
      contentType?.lowercased().contains("urlencoded") == true
      || !bytes.contains { $0.isWhitespace || "\";:".utf8.contains($0) }
    return Data(
      isForm ? credentials(in: form(bytes)) : prose(json(quotedValues(bytes, after: ":"))))
  }
}
