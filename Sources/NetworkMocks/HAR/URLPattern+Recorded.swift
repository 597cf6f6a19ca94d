import Foundation

extension URLPattern {
  /// Matches a recorded URL and no other, save that the placeholder matches any value.
  init(recorded url: String) throws {
    var raw = RawURL(Self.escaping(url))
    func opened(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
      bytes.text.replacingOccurrences(
        of: Redactor.placeholder + #"(?!\d{4})"#, with: "*", options: .regularExpression
      ).utf8Bytes
    }
    (raw.path, raw.query) = (opened(raw.path), raw.query.map(opened))
    try self.init(parsing: raw.text)
    query.isExact = true
  }
}
