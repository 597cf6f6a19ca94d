extension Redactor {
  /// Hides what YAML indents under `secrets:` or `key: |`, and the `value:` after `name: password`.
  mutating func yaml(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var block: (indent: Int, isText: Bool)?
    var isAfterLabel = false
    return bytes.mapPieces(between: "\n") { line in
      let content = line.trimmed
      guard !content.isEmpty else { return line }
      let indent = content.startIndex - line.startIndex
      let item = content.starts(with: "- ".utf8) ? content.dropFirst(2) : content
      let (name, after) = item.cut(at: ":")
      var value = after?.trimmed ?? item
      let isInBlock = block.map { indent > $0.indent || indent == $0.indent && item != content }
      if isInBlock == true, block?.isText == true {
        value = content
      } else if content.first == UInt8(ascii: "#") {
        return line
      } else if isInBlock != true {
        let isName = after != nil && name.allSatisfy(\.isPartOfName)
        let isLabelled = isName && isAfterLabel && Redaction.holdsLabelledValue(name.text)
        let opensText = value.count <= 2 && value.first.map("|>".utf8.contains) == true
        let opens =
          (value.isEmpty || opensText) && (isLabelled || isName && rules.covers(name.text))
        block = opens ? (name.startIndex - line.startIndex, opensText) : nil
        isAfterLabel = isName && Redaction.holdsLabel(name.text) && rules.covers(label: value.text)
        guard isLabelled, !opens else { return line }
      }
      return line[..<value.startIndex] + hide(value.text).utf8 + line[value.endIndex...]
    }
  }
}

extension ArraySlice<UInt8> {
  fileprivate var trimmed: Self {
    let rest = drop(while: \.isWhitespace)
    return rest[..<(rest.lastIndex { !$0.isWhitespace }.map { $0 + 1 } ?? rest.endIndex)]
  }
}
