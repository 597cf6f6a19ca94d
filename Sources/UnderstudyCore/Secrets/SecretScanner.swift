import Foundation

/// Finds the secrets in text of any format, for recordings, failure messages and the transcript.
///
/// A secret has a known shape, or is judged one by the name above or beside it, or is a copy of one
/// that is already known. Escaped text is scanned again with its escapes undone.
package struct SecretScanner {
  package struct Occurrence {
    package var range: Range<Int>
    /// The secret itself, with no escapes.
    package var text: [UInt8]

    package init(range: Range<Int>, text: [UInt8]) { (self.range, self.text) = (range, text) }
  }

  package let rules: SecretRules
  /// The secrets whose copies count, and their lengths by their first two bytes.
  private var known: Set<ArraySlice<UInt8>> = []
  private var lengths: [Set<Int>?] = []
  private var meanings: [String: SecretRules.Meaning] = [:]

  package init(_ rules: SecretRules = .standard) { self.rules = rules }

  /// The text with stars for its secrets.
  package static func masked(_ text: String, named name: String? = nil) -> String {
    var scanner = SecretScanner()
    let bytes = Array(text.utf8)
    let findings = scanner.findings(in: bytes, named: name, isSent: true)
    return findings.isEmpty
      ? text : String(decoding: replacing(findings, in: bytes) { _ in "***" }, as: UTF8.self)
  }

  package static func replacing(
    _ findings: [Occurrence], in bytes: [UInt8], with standIn: (Occurrence) -> String
  ) -> [UInt8] {
    var (result, position) = ([UInt8](), 0)
    for finding in findings {
      result += bytes[position..<finding.range.lowerBound]
      result += standIn(finding).utf8
      position = finding.range.upperBound
    }
    return result + bytes[position...]
  }

  package mutating func findCopies(of secret: [UInt8]) {
    guard secret.count >= 2 else { return }
    if lengths.isEmpty { lengths = Array(repeating: nil, count: 1 << 16) }
    known.insert(secret[...])
    let start = Int(secret[0]) << 8 | Int(secret[1])
    lengths[start] = (lengths[start] ?? []).union([secret.count])
  }

  /// The secrets in order, none overlapping another.
  ///
  /// - Parameters:
  ///   - bytes: The text.
  ///   - name: Its name, if it is one value, as a header's is.
  ///   - least: What to take that name to mean, if it says less.
  ///   - isSent: Whether it is part of a request.
  package mutating func findings(
    in bytes: [UInt8], named name: String? = nil,
    meaningAtLeast least: SecretRules.Meaning = .plain, isSent: Bool
  ) -> [Occurrence] {
    var found = Found()
    let own = name.map { meaning(of: $0) } ?? .plain
    guard own != .kept else { return [] }
    if let secret = secret(in: bytes[...], under: max(own, least), isSent: isSent) {
      found.secrets = [secret]
    }
    scan(bytes, isSent: isSent, depth: 0, isNearName: least == .possible, into: &found)
    return found.merged
  }

  private struct Found {
    var secrets: [Occurrence] = []
    var kept: [Range<Int>] = []

    var merged: [Occurrence] {
      let spared = kept.reduce(into: IndexSet()) { $0.insert(integersIn: $1) }
      let sorted = secrets.filter { !spared.intersects(integersIn: $0.range) }
        .sorted { ($0.range.lowerBound, $1.range.count) < ($1.range.lowerBound, $0.range.count) }
      return sorted.reduce(into: []) { result, next in
        guard let last = result.last, last.range.overlaps(next.range) else {
          return result.append(next)
        }
        result[result.count - 1].range =
          last.range.lowerBound..<max(last.range.upperBound, next.range.upperBound)
      }
    }
  }

  private mutating func scan(
    _ bytes: [UInt8], isSent: Bool, depth: Int, isNew: Bool = true, isNearName: Bool = false,
    into found: inout Found
  ) {
    if isNew { found.secrets += shapes(in: bytes) + copies(in: bytes) }
    // A name may stand beside its value, as in `{"name": "password", "value": …}`, on either side.
    var label: (meaning: SecretRules.Meaning, group: Int, reach: Int)?
    var unlabelled: NamedValues.Value?
    // In running text a name is a word or two before its value.
    var wordsNearName = 0
    var covered = 0
    for value in NamedValues(bytes) where value.range.upperBound > covered {
      let text = bytes[value.range]
      var meaning = meaning(of: value)
      let name = SecretRules.normalized(value.name ?? "")
      if value.form == .word, value.name == nil {
        if isNearName || wordsNearName > 0, meaning == .plain { meaning = .possible }
        wordsNearName =
          (2...24).contains(text.count) && text.last?.isLetter == true
            && self.meaning(of: text.text) >= .possible ? 3 : wordsNearName - 1
      } else if Self.holdsLabelledValue(name) || value.name == nil, let beside = label,
        beside.group == value.group, beside.reach > 0
      {
        meaning = meaning == .kept ? .kept : max(meaning, beside.meaning)
        if value.name == nil || name == "string" { label = nil }
      } else if Self.holdsLabel(name) || value.name == nil && value.form == .quoted {
        let named = text.count <= 100 && !text.contains(0x20) ? self.meaning(of: text.text) : .plain
        // A field may have a type and an ID after its name.
        label =
          named >= .possible
          ? (named, value.group, 6) : name == "type" || name == "id" ? label : nil
        if let earlier = unlabelled, earlier.group == value.group, named >= .possible,
          let secret = secret(in: bytes[earlier.range], under: named, isSent: isSent)
        {
          found.secrets.append(secret)
        }
      }
      if value.form != .word {
        label?.reach -= 1
        unlabelled = name.hasSuffix("value") && label == nil ? value : nil
      }
      if meaning == .kept {
        found.kept.append(value.range)
      } else if let secret = secret(
        in: text, under: Self.lessened(meaning, for: value, in: bytes, isSent: isSent),
        isSent: isSent)
      {
        found.secrets.append(secret)
        covered = secret.range.upperBound
      } else if depth < 6,
        value.form == .quoted && text.count >= 5 || value.form == .word && text.contains(0x25)
      {
        let unescaped = Unescaped(text)
        guard
          unescaped != nil
            || value.form == .quoted
              && text.contains(where: { $0 == 0x20 || $0 >= 0x3A && $0 <= 0x3D })
        else { continue }
        var inner = Found()
        scan(
          unescaped?.bytes ?? Array(text), isSent: isSent, depth: depth + 1,
          isNew: unescaped != nil, into: &inner)
        func origin(_ range: Range<Int>) -> Range<Int> {
          unescaped?.origin(of: range) ?? range.lowerBound + text.startIndex..<range.upperBound
            + text.startIndex
        }
        found.secrets += inner.secrets.map { Occurrence(range: origin($0.range), text: $0.text) }
        found.kept += inner.kept.map(origin)
      }
    }
  }

  // MARK: Names

  private mutating func meaning(of value: NamedValues.Value) -> SecretRules.Meaning {
    let own = value.name.map { meaning(of: $0) } ?? .plain
    guard own != .kept, let outer = value.container.map({ meaning(of: $0) }) else { return own }
    return outer == .added ? .added : own == .plain && outer >= .possible ? .possible : own
  }

  private mutating func meaning(of name: String) -> SecretRules.Meaning {
    if let known = meanings[name] { return known }
    let meaning = rules.meaning(of: name)
    meanings[name] = meaning
    return meaning
  }

  /// Code has variables, types and calls under a secret's name, and JSON has numbers and literals.
  private static func lessened(
    _ meaning: SecretRules.Meaning, for value: NamedValues.Value, in bytes: [UInt8], isSent: Bool
  ) -> SecretRules.Meaning {
    guard meaning >= .certain, value.form != .quoted else { return meaning }
    let text = bytes[value.range].prefix(256).text
    guard meaning == .certain else {
      return ["true", "false", "null"].contains(text) ? .plain : meaning
    }
    guard
      isSent
        || text.range(of: #"^[a-z]\w*(?:\.[a-z][A-Za-z_]*)+$"#, options: .regularExpression) == nil
    else { return .possible }
    let code =
      value.form == .assigned
      ? #"^\$[A-Za-z{]|^[\w.]+\(.*\)|^\w+\(|^\w+\.[\w.]+[(\[]|^[|>]$|^[a-z-]+\{.*:"#
      : #"^(?!\d{4,}$)[\w.$!-]*(?:$|[(\[{?|&])(?<![A-Za-z]\d|\d[A-Za-z])"#
    return value.name?.hasPrefix("$") == true
      || text.range(of: code, options: .regularExpression) != nil ? .possible : meaning
  }

  private static func holdsLabel(_ name: String) -> Bool {
    name.hasSuffix("name") || name.hasSuffix("key")
      || ["k", "id", "field", "header", "path", "property", "type"].contains(name)
  }

  private static func holdsLabelledValue(_ name: String) -> Bool {
    name.hasSuffix("value")
      || ["v", "val", "values", "content", "string", "data", "old", "new"].contains(name)
  }

  // MARK: Values

  private func secret(in value: ArraySlice<UInt8>, under meaning: SecretRules.Meaning, isSent: Bool)
    -> Occurrence?
  {
    guard meaning >= .possible else { return nil }
    // The scheme of `Bearer abc` stays.
    let scheme = value.prefix(20).prefix { $0 != 0x20 }
    let hasScheme =
      scheme.count < min(value.count, 20) && Self.schemes.contains(scheme.text.lowercased())
    let rest = hasScheme ? value.dropFirst(scheme.count + 1) : value
    let start = rest.prefix(512)
    guard rules.isSecret(Unescaped(start)?.bytes[...] ?? start, under: meaning, isSent: isSent)
    else { return nil }
    let text = Unescaped(rest)?.bytes ?? Array(rest)
    // One with a known shape keeps the parts that the shape leaves readable.
    let shape =
      rules.usesStandardRules && meaning != .added ? SecretShapes.matches(in: text).first : nil
    if let shape, shape.whole.lowerBound == 0,
      shape.whole.upperBound == text.count || text[0] == 0x2D
    {
      return nil
    }
    return Occurrence(range: rest.indices, text: text)
  }

  private static let schemes = [
    "bearer", "basic", "token", "digest", "bot", "apikey", "oauth", "dpop", "negotiate",
  ]

  private func shapes(in bytes: [UInt8]) -> [Occurrence] {
    guard rules.usesStandardRules, bytes.count >= 10 else { return [] }
    return SecretShapes.matches(in: bytes).map { whole, secret in
      // `Bearer` may stand before a token with a shape of its own.
      let inner =
        bytes[whole].contains(0x20) ? SecretShapes.matches(in: Array(bytes[secret])).first : nil
      let range =
        inner.flatMap { $0.whole.count == secret.count ? $0.secret : nil }
        .map { secret.lowerBound + $0.lowerBound..<secret.lowerBound + $0.upperBound } ?? secret
      return Occurrence(range: range, text: Array(bytes[range]))
    }
  }

  private func copies(in bytes: [UInt8]) -> [Occurrence] {
    guard !known.isEmpty else { return [] }
    var (found, index) = ([Occurrence](), 0)
    func isInWord(_ index: Int) -> Bool {
      bytes.indices.contains(index) && (bytes[index].isLetter || bytes[index].isDigit)
    }
    while index + 1 < bytes.count {
      defer { index += 1 }
      guard let candidates = lengths[Int(bytes[index]) << 8 | Int(bytes[index + 1])] else {
        continue
      }
      for length in candidates
      where index + length <= bytes.count && known.contains(bytes[index..<index + length]) {
        // A short secret turns up inside other words by chance.
        guard length >= 12 || !isInWord(index - 1) && !isInWord(index + length) else { continue }
        found.append(
          Occurrence(range: index..<index + length, text: Array(bytes[index..<index + length])))
      }
    }
    return found
  }
}

extension ArraySlice<UInt8> {
  package var text: String { String(decoding: self, as: UTF8.self) }
}
