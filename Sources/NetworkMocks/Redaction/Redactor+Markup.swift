import Foundation

extension Redactor {
  /// Hides the content of elements such as `<password>`, and attributes, in XML or HTML.
  mutating func markup(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var elements = OpenElements(rules: rules)
    let redacted = markup(bytes, following: &elements)
    guard !elements.labelled.isEmpty else { return redacted }
    // A value may have come before the name beside it.
    elements = OpenElements(rules: rules, labelled: elements.labelled)
    return markup(bytes, following: &elements)
  }

  private mutating func markup(_ bytes: ArraySlice<UInt8>, following elements: inout OpenElements)
    -> ArraySlice<UInt8>
  {
    let (opening, closing) = ("<![CDATA[".utf8Bytes, "]]>".utf8Bytes)
    var (rest, result) = (bytes, ArraySlice<UInt8>())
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
        result +=
          isSecret
          ? (elements.typedPlaceholder ?? hide(piece.text)).utf8Bytes
          : prose(quotedValues(piece, after: ":"))
      }
      rest = rest[piece.endIndex...]
    }
    return result
  }

  /// In `<input name="token" value="a">`, one attribute names what another holds.
  private mutating func tag(_ bytes: ArraySlice<UInt8>, among elements: inout OpenElements)
    -> ArraySlice<UInt8>
  {
    let words = bytes.dropFirst().split { $0.isWhitespace || "/>".utf8.contains($0) }
    let name = words.first?.split(separator: UInt8(ascii: ":")).last?.text ?? ""
    let labels = name.lowercased() == "input" ? ["name", "id", "type"] : ["name", "key"]
    let namesSecret = words.contains { attribute in
      guard case (let name, let value?) = attribute.cut(at: "=") else { return false }
      return labels.contains(name.text.lowercased()) && rules.covers(value.text)
    }
    let isUnderSecretName = rules.covers(name) || elements.isUnderSecretName && !rules.keeps(name)
    let hidesValue = isUnderSecretName || namesSecret || elements.isInSecret
    if bytes.starts(with: "</".utf8) {
      elements.leave(name)
    } else if words.first?.first?.isLetter == true {
      elements.enter(name, namesSecret: namesSecret)
      // HTML leaves these two unclosed.
      let isEmpty = bytes.text.hasSuffix("/>") || ["input", "meta"].contains(name.lowercased())
      if isEmpty { elements.leave(name) }
    }
    guard bytes.contains(UInt8(ascii: "=")) else { return bytes }
    let redacted = quotedValues(bytes, after: "=") { [rules] name, value in
      if name == "value" || name == "content" { return hidesValue }
      guard isUnderSecretName, !rules.keeps(name) else { return false }
      // Short words, URLs and paths are types, namespaces and links, which the app must still read.
      let word = value.dropFirst().prefix(200).prefix { !" \"'".utf8.contains($0) }
      return word.count >= CopyRemover.shortestSecret && !word.text.contains(anyOf: ":")
        && word.first != UInt8(ascii: "/")
    }
    return credentials(in: links(redacted))
  }
}
