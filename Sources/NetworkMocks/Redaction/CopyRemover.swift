import Foundation

/// Takes the long values that a `Redactor` hid out of other text, without breaking that text.
struct CopyRemover {
  /// A shorter value, such as "password" or "en-US", turns up in other text by chance.
  static let shortestSecret = 12

  /// Filing the secrets by how they begin makes one pass over a text enough.
  private let byStart: [ArraySlice<UInt8>: [ArraySlice<UInt8>]]
  private let placeholder: String

  init(_ redactor: Redactor) {
    let spellings = Set(redactor.secrets.flatMap(Self.spellings)).map(\.utf8Bytes)
    let longestFirst = spellings.filter { $0.count >= Self.shortestSecret }
      .sorted { $0.count > $1.count }
    byStart = Dictionary(grouping: longestFirst) { $0.prefix(Self.shortestSecret) }
    placeholder = redactor.rules.placeholder
  }

  /// A URL keeps its scheme and host, and a JSON number that holds a copy becomes 0.
  func clean(_ text: String) -> String {
    guard !byStart.isEmpty else { return text }
    var (rest, result) = (text.utf8Bytes, [UInt8]())
    let isJSON = rest.first { !$0.isWhitespace }.map("{[".utf8.contains) == true
    let holdsJSON = isJSON || text.contains("\":")
    var isInString = false
    while let byte = rest.first {
      if let secret = byStart[rest.prefix(Self.shortestSecret)]?.first(where: {
        rest.starts(with: $0) && !(isJSON && Self.crossesStrings($0))
      }) {
        rest = rest.dropFirst(secret.count)
        if holdsJSON, !isInString, secret.allSatisfy(\.isPartOfNumber) {
          while result.last?.isPartOfNumber == true { result.removeLast() }
          rest = rest.drop(while: \.isPartOfNumber)
          result += "0".utf8
        } else {
          result += placeholder.utf8
        }
        continue
      }
      var length = isInString && byte == UInt8(ascii: "\\") ? 2 : 1
      if byte == UInt8(ascii: "\"") { isInString.toggle() }
      if rest.starts(with: "://".utf8) {
        let host = rest.dropFirst(3).prefix {
          $0.isLetter || $0.isDigit || ".-_:".utf8.contains($0)
        }
        if rest[host.endIndex...].first != UInt8(ascii: "@") { length = 3 + host.count }
      }
      result += rest.prefix(length)
      rest = rest.dropFirst(length)
    }
    return result[...].text
  }

  private static func crossesStrings(_ secret: ArraySlice<UInt8>) -> Bool {
    secret.text.replacingOccurrences(of: "\\\"", with: "").contains("\"")
  }

  private static func spellings(of value: String) -> [String] {
    var secret = value.trimmingCharacters(in: ["\""])
    var url = RawURL(secret)
    if url.scheme != nil {
      (url.scheme, url.userInfo, url.host, url.port) = (nil, nil, [], nil)
      secret = String(url.text.drop { $0 == "/" })
    }
    guard secret.utf8.count >= shortestSecret else { return [] }
    let escaped = String(secret.jsonString.dropFirst().dropLast())
    return [
      secret, escaped, escaped.replacingOccurrences(of: "/", with: "\\/"), secret.percentEncoded(),
      withSmallEscapes(secret.percentEncoded()), secret.percentEncoded(keeping: "/"),
      secret.percentEncoded(keeping: "/+"),
    ]
  }

  private static func withSmallEscapes(_ encoded: String) -> String {
    let pieces = encoded.components(separatedBy: "%")
    let escaped = pieces.dropFirst().map { $0.prefix(2).lowercased() + $0.dropFirst(2) }
    return (pieces.prefix(1) + escaped).joined(separator: "%")
  }
}
