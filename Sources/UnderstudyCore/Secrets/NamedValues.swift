/// Finds the values in text of any format, each with the names around it.
///
/// JSON, forms, URLs, XML, YAML, GraphQL, code and logs all write a name, a separator and a value,
/// and nest in brackets or elements. So one tokenizer serves them all. It never fails, and reads
/// each byte a bounded number of times.
struct NamedValues: Sequence, IteratorProtocol {
  struct Value {
    enum Form {
      /// In quotes, or an element's text. It may hold more text with names in it.
      case quoted
      /// The rest of a line, or a field of a form. The values that follow cover the same text
      /// again, word by word.
      case assigned
      /// A word that follows a name in prose or code, where it may be a variable and not a value.
      case mentioned
      /// A word with no name.
      case word
    }

    let range: Range<Int>
    let form: Form
    /// The value's own name. The elements of a list have the name of the list.
    var name: String?
    /// The name of the object or element that holds it.
    var container: String?
    /// The number of brackets and tags before it. Values with the same number are siblings.
    var group: Int
    var isInList = false
  }

  private let bytes: [UInt8]
  private var index = 0
  private var open: [(name: String?, isList: Bool)] = []
  private var group = 0
  /// The element whose start tag is being read.
  private var element: String?
  /// Where the last unquoted value ended, cached for each set of terminating bytes.
  private var valueEnds: [String: Int] = [:]

  init(_ bytes: [UInt8]) { self.bytes = bytes }

  mutating func next() -> Value? {
    while index < bytes.count {
      let start = index
      if let quoted = readQuoted() {
        if let value = readValue(namedBy: quoted, from: start) { return value }
        if index == quoted.upperBound + 1 { return value(quoted, .quoted) }
      } else if isInWord(bytes[index]) {
        while index < bytes.count, isInWord(bytes[index]) { index += 1 }
        let word = start..<index
        if let value = readValue(namedBy: word, from: start) { return value }
        guard index == word.upperBound else { continue }
        // Base64 ends in equals signs.
        while at(index) == "=" { index += 1 }
        return value(start..<index, .word)
      } else if let text = readPunctuation() {
        return text
      }
    }
    return nil
  }

  private func value(_ range: Range<Int>, _ form: Value.Form, name: String? = nil) -> Value {
    let isElement = name == nil && open.last?.isList == true
    let container =
      element ?? open.suffix(3).dropLast(isElement ? 1 : 0).last { $0.name != nil }?.name
    return Value(
      range: range, form: form, name: isElement ? open.last?.name : name, container: container,
      group: group, isInList: isElement)
  }

  /// Reads the value after a name. Returns nil without advancing if no `=` or `:` follows the name.
  private mutating func readValue(namedBy name: Range<Int>, from start: Int) -> Value? {
    var position = skipBlanks(from: at(index) == "]" && at(start - 1) == "[" ? index + 1 : index)
    let sign = at(position)
    guard name.count <= 200, sign == "=" || sign == ":" && at(position + 1) != "/" else {
      return nil
    }
    // The host and the user of a URL are not names, although a colon follows them.
    guard sign == "=" || at(start) != "/" && !bytes[name].contains(0x40) else { return nil }
    // The components of `arn:aws:secret:name` are not names.
    guard sign == "=" || at(start - 1) != ":" || start < name.lowerBound else { return nil }
    // An `=` that is base64 padding is not a separator.
    guard sign == ":" || !"=\n\r\0".unicodeScalars.contains(at(position + 1)) else { return nil }
    if position > index, at(index) == "]" { _ = open.popLast() }
    position = skipBlanks(from: position + (sign == "=" && at(position + 1) == ">" ? 2 : 1))
    let text = (Unescaped(bytes[name])?.bytes[...] ?? bytes[name]).text
    // YAML's `|` and `>-` put the value on the next line.
    let mark = position + (at(position + 1) == "-" ? 2 : 1)
    if at(position) == "|" || at(position) == ">", at(mark) == "\n" {
      position = skipBlanks(from: mark + 1)
    }
    index = position
    if let quoted = readQuoted() { return value(quoted, .quoted, name: text) }
    if at(position) == "{" || at(position) == "[" {
      push(text, isList: at(position) == "[")
      index += 1
      return nil
    }
    var before = start - 1
    while at(before) == " " || at(before) == "-" || at(before) == "\t" { before -= 1 }
    let beginsLine = "\n\r\0".unicodeScalars.contains(at(before))
    let isInForm = sign == "=" && ("?&".unicodeScalars.contains(at(start - 1)) || start == 0)
    let hasSpaces =
      !isInForm && start == name.lowerBound && (beginsLine || sign == "=" && at(before) == ";")
    let ends = isInForm ? "& \t\"<>#\\" : hasSpaces ? ";\"<\\" : " \t&;\"'<>,)]}\\"
    var end = Swift.max(position, valueEnds[ends] ?? 0)
    while end < bytes.count, bytes[end] >= 0x20, !ends.utf8.contains(bytes[end]),
      at(end) != ";" || start > 0
    { end += 1 }
    valueEnds[ends] = end
    if end > position, at(end - 1) == " " { end -= 1 }
    let isAssigned = isInForm || hasSpaces || sign == "=" && position == name.upperBound + 1
    return value(position..<end, isAssigned ? .assigned : .mentioned, name: text)
  }

  /// Reads a quoted string that begins here and ends on the same line, and returns the range of its
  /// content.
  private mutating func readQuoted() -> Range<Int>? {
    let quote = at(index)
    guard quote == "\"" || quote == "'" && !(index > 0 && bytes[index - 1].isLetter) else {
      return nil
    }
    var end = index + 1
    while end < bytes.count, bytes[end] != bytes[index], bytes[end] != 10 {
      end += bytes[end] == 0x5C ? 2 : 1
    }
    guard end >= bytes.count && quote == "\"" || at(end) == quote else { return nil }
    defer { index = Swift.min(end, bytes.count) + 1 }
    return index + 1..<Swift.min(end, bytes.count)
  }

  /// Returns an element's text, if the end of its start tag is here.
  private mutating func readPunctuation() -> Value? {
    let sign = at(index)
    index += sign == "\\" ? 2 : 1
    switch sign {
    case "{", "[": push(nil, isList: sign == "[")
    case "}", "]": (_, group) = (open.popLast(), group + 1)
    case "<" where at(index) == "/": _ = open.popLast()
    case "<" where index < bytes.count && bytes[index].isLetter:
      let start = index
      while index < bytes.count, isInWord(bytes[index]) && at(index) != "/" || at(index) == ":" {
        index += 1
      }
      element = String(decoding: bytes[start..<index], as: UTF8.self)
      // The attributes of one element are siblings, and so are consecutive elements without
      // attributes.
      if at(index) == " " { group += 1 }
    case ">":
      guard let name = element else { break }
      element = nil
      guard at(index - 2) != "/" else { break }
      defer { open.append((name, false)) }
      let isData = bytes[index...].starts(with: "<![CDATA[".utf8)
      let start = index + (isData ? 9 : 0)
      var end = start
      while end < bytes.count, isData ? !bytes[end...].starts(with: "]]>".utf8) : bytes[end] != 0x3C
      { end += 1 }
      index = isData ? end + 3 : end
      var text = bytes[start..<end].drop(while: \.isWhitespace)
      while text.last?.isWhitespace == true { text.removeLast() }
      return text.isEmpty ? nil : value(text.indices, .quoted, name: name)
    default: break
    }
    return nil
  }

  private mutating func push(_ name: String?, isList: Bool) {
    open.append((name, isList))
    group += 1
  }

  private func skipBlanks(from start: Int) -> Int {
    var position = start
    while at(position) == " " || at(position) == "\t" { position += 1 }
    return position
  }

  private func at(_ position: Int) -> Unicode.Scalar {
    position >= 0 && position < bytes.count ? Unicode.Scalar(bytes[position]) : "\0"
  }

  private func isInWord(_ byte: UInt8) -> Bool { Self.wordBytes[Int(byte)] }

  private static let wordBytes = (0...255 as ClosedRange<UInt8>).map {
    $0.isLetter || $0.isDigit || "_-.+/%~$@*!^|".utf8.contains($0)
  }
}

extension NamedValues.Value {
  /// The name that says what the value is. In `{"name": "password", "value": …}`, in a property
  /// list, and in `<meta>` and `<input>`, that is the value of a sibling.
  func label(in bytes: [UInt8], among all: [Self], at index: Int, isTelling: (String) -> Bool)
    -> String?
  {
    guard let own = name?.lowercased(),
      own.hasSuffix("value") || own == "content" || own == "string"
    else { return name }
    let label = (all[..<index].suffix(4).reversed() + all[index...].prefix(4)).first { other in
      other.group == group
        && ["name", "key"].contains { other.name?.lowercased().hasSuffix($0) == true }
    }
    return [label.map { bytes[$0.range].prefix(100).text }, container].compactMap { $0 }
      .first { !$0.contains(" ") && isTelling($0) } ?? name
  }
}
