import Foundation

extension Redactor {
  private static let nestingLimit = 8

  /// Redacts a value whose own name is harmless, but which may hold JSON, XML, GraphQL or URLs.
  mutating func embedded(_ text: String) -> String {
    guard nesting < Self.nestingLimit, text.contains(anyOf: "=\"<@:. ") else {
      return text
    }
    nesting += 1
    defer { nesting -= 1 }
    let bytes = quotedValues(text.utf8Bytes, after: ":")
    switch bytes.first(where: { !$0.isWhitespace }).map(Unicode.Scalar.init) {
    case "{", "[": return (text.contains(anyOf: "\"") ? json(bytes) : prose(bytes)).text
    case "<": return markup(bytes).text
    default: return prose(text.contains("\":") ? json(bytes) : bytes).text
    }
  }

  /// In `password=a&b` the "&" is part of the secret, which `assignments` hides whole.
  private func isOneAssignment(_ word: ArraySlice<UInt8>) -> Bool {
    guard case (let name, let value?) = word.cut(at: "=") else { return false }
    return !value.contains(UInt8(ascii: "=")) && rules.covers(name.text)
      && name.allSatisfy { $0.isPartOfName || $0 == UInt8(ascii: ".") }
  }

  /// Redacts the words that are URLs, absolute or relative, or forms.
  mutating func links(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    while !rest.isEmpty {
      let word = rest.prefix { !$0.isWhitespace && !"\"'<>\\".utf8.contains($0) }
      if !word.contains(where: "=@".utf8.contains) {
        result += word
      } else if word.contains(UInt8(ascii: "?")) || word.first == UInt8(ascii: "/")
        || word.cut(at: "=").before.text.contains("://")
      {
        result += url(word.text).utf8
      } else if word.contains(UInt8(ascii: "&")), !isOneAssignment(word) {
        result += form(word)
      } else {
        result += word
      }
      result += rest[word.endIndex...].prefix(1)
      rest = rest[word.endIndex...].dropFirst()
    }
    return result
  }
}
