import Foundation

extension Redactor {
  /// Follows the tags of a document, to know which text is under a secret's name.
  private struct Elements {
    let rules: Redaction
    /// The element whose content is hidden, and how many of that name are open.
    var secret: (name: String, depth: Int)?
    /// The element that the next text is in.
    var current = ""
    /// The last element named a secret, as `<key>password</key>` does, so the next one holds it.
    var isAfterLabel = false

    mutating func enter(_ name: String, namesSecret: Bool) {
      if secret?.name == name {
        secret?.depth += 1
      } else if secret == nil, namesSecret || rules.covers(name) || isAfterLabel {
        secret = (name, 1)
      }
      (current, isAfterLabel) = (name, false)
    }

    mutating func leave(_ name: String) {
      if secret?.name == name { secret?.depth -= 1 }
      if secret?.depth == 0 { secret = nil }
      if name != current { isAfterLabel = false }
      current = ""
    }

    /// Returns whether the text is to be hidden.
    mutating func read(_ text: String) -> Bool {
      guard secret == nil else { return !rules.keeps(current) }
      isAfterLabel = Redaction.holdsLabel(current) && rules.covers(label: text)
      return false
    }
  }

  /// Hides the content of elements such as `<password>`, and attributes, in XML or HTML.
  mutating func markup(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let (opening, closing) = ("<![CDATA[".utf8Bytes, "]]>".utf8Bytes)
    var (rest, result) = (bytes, ArraySlice<UInt8>())
    var elements = Elements(rules: rules)
    while let byte = rest.first {
      var piece: ArraySlice<UInt8>
      if rest.starts(with: opening) {
        result += opening
        rest = rest.dropFirst(opening.count)
        piece = rest[..<(rest.indices.first { rest[$0...].starts(with: closing) } ?? rest.endIndex)]
        result += (elements.read(piece.text) ? hide(piece.text) : embedded(piece.text)).utf8
        let end = rest[piece.endIndex...].prefix(closing.count)
        result += end
        piece = rest[..<end.endIndex]
      } else if byte == UInt8(ascii: "<") {
        piece = rest[..<(rest.firstIndex(of: UInt8(ascii: ">")).map { $0 + 1 } ?? rest.endIndex)]
        result += tag(piece, among: &elements)
      } else {
        piece = rest.prefix { $0 != UInt8(ascii: "<") }
        let isSecret = !piece.allSatisfy(\.isWhitespace) && elements.read(piece.text)
        result += isSecret ? hide(piece.text).utf8Bytes : prose(piece)
      }
      rest = rest[piece.endIndex...]
    }
    return result
  }

  /// In `<input name="token" value="a">`, one attribute names what another holds.
  private mutating func tag(_ bytes: ArraySlice<UInt8>, among elements: inout Elements)
    -> ArraySlice<UInt8>
  {
    let words = bytes.dropFirst().split { $0.isWhitespace || "/>".utf8.contains($0) }
    let name = words.first?.split(separator: UInt8(ascii: ":")).last?.text ?? ""
    let namesSecret = words.contains { attribute in
      guard case (let name, let value?) = attribute.cut(at: "=") else { return false }
      return ["name", "key"].contains(name.text.lowercased()) && rules.covers(value.text)
    }
    let hidesValue = namesSecret || elements.secret != nil || rules.covers(name)
    if bytes.starts(with: "</".utf8) {
      elements.leave(name)
    } else if words.first?.first?.isLetter == true {
      elements.enter(name, namesSecret: namesSecret)
      // HTML leaves these two unclosed.
      let isEmpty = bytes.text.hasSuffix("/>") || ["input", "meta"].contains(name.lowercased())
      if isEmpty { elements.leave(name) }
    }
    guard bytes.contains(UInt8(ascii: "=")) else { return bytes }
    return credentials(
      in: links(quotedValues(bytes, after: "=", more: hidesValue ? ["value", "content"] : [])))
  }
}
