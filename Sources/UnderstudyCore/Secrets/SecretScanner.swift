import Foundation

/// Finds the secrets and the doubtful values in text of any format, for recordings and messages.
///
/// It looks for known token formats and for copies of known secrets, and has `SecretRules` classify
/// each value by its name. Text inside a value is unescaped and scanned recursively.
package struct SecretScanner {
  package struct Occurrence {
    package var range: Range<Int>
    /// The value itself, with no escapes.
    package var text: [UInt8]
    /// How strongly its name suggests a secret.
    package var meaning = SecretRules.Meaning.certain
    /// For a doubtful value, the name that the test can pass to `adding` or `keeping`. Nil for a
    /// secret.
    package var question: String?

    package init(range: Range<Int>, text: [UInt8]) { (self.range, self.text) = (range, text) }
  }

  /// Where text comes from. An app sends its credentials in a URL, a header or a body.
  package enum Source { case response, requestBody, requestHead }

  /// Describes the value, header or body that contains the text being scanned.
  private struct Context {
    var source: Source
    var name: String
    var meaning: SecretRules.Meaning
    var depth = 0
  }

  package let rules: SecretRules
  package var known = KnownSecrets()
  private var names: [String: (standard: SecretRules.Meaning, own: SecretRules.Meaning)] = [:]

  package init(_ rules: SecretRules = SecretRules()) { self.rules = rules }

  /// The text with `***` in place of each secret and each doubtful value.
  package static func masked(_ text: String, named name: String? = nil) -> String {
    var scanner = SecretScanner()
    let bytes = Array(text.utf8)
    let findings = scanner.findings(in: bytes, named: name, from: .requestHead)
    return findings.isEmpty ? text : replacing(findings, in: bytes) { _ in "***" }[...].text
  }

  package static func replacing(
    _ findings: [Occurrence], in bytes: [UInt8], with standIn: (Occurrence) -> String?
  ) -> [UInt8] {
    var (result, position) = ([UInt8](), 0)
    for finding in findings {
      guard let standIn = standIn(finding) else { continue }
      result += bytes[position..<finding.range.lowerBound] + standIn.utf8
      position = finding.range.upperBound
    }
    return result + bytes[position...]
  }

  /// The findings in order, none overlapping another.
  ///
  /// - Parameters:
  ///   - bytes: The text.
  ///   - name: Its name, if it is one value, as a header's is.
  ///   - given: What the text means, if the caller knows better than the name.
  ///   - source: Where it comes from.
  package mutating func findings(
    in bytes: [UInt8], named name: String? = nil, meaning given: SecretRules.Meaning? = nil,
    from source: Source
  ) -> [Occurrence] {
    let meaning = given ?? name.map { self.meaning(of: $0) } ?? .plain
    guard meaning != .kept else { return [] }
    let context = Context(
      source: source, name: name ?? (source == .requestHead ? "URL" : "body"), meaning: meaning)
    var found = Findings()
    if let name { judge(bytes[...], named: name, meaning, from: source, into: &found) }
    scan(bytes, in: context, isNew: true, into: &found)
    // A value stays doubtful only until the test has named it.
    return found.merged {
      rules.answers[SecretRules.normalized($0)]
        ?? rules.answers[SecretRules.normalized("* in \($0)")]
    }
  }

  private mutating func scan(
    _ bytes: [UInt8], in outer: Context, isNew: Bool, into found: inout Findings
  ) {
    if isNew, rules.usesStandardRules { SecretShapes.find(in: bytes, into: &found) }
    if isNew { found.all += known.copies(in: bytes) }
    let values = Array(NamedValues(bytes))
    // An unquoted value is scanned again word by word. This is where it ends, and the context for
    // its words.
    var line: (end: Int, context: Context)?
    var covered = 0
    for (index, value) in values.enumerated() where value.range.upperBound > covered {
      var context = line.flatMap { value.range.lowerBound < $0.end ? $0.context : nil } ?? outer
      let text = bytes[value.range]
      var (name, meaning) = nameAndMeaning(ofValueAt: index, among: values, in: bytes, context)
      // An unquoted value inside a string or in prose may be source code.
      let isLoose = value.form == .mentioned || value.form != .quoted && outer.depth > 0
      if isLoose, meaning < .added, !text.allSatisfy(\.isDigit) {
        context.source = .response
        let mayBeVariable = value.form == .mentioned && !text.contains(where: \.isDigit)
        if mayBeVariable || text.first == 0x24 { meaning = min(meaning, .unlikely) }
      }
      let isFlag = value.form != .quoted && text.count <= 5 && Self.flags.contains(text.text)
      if meaning == .kept {
        found.kept.append(value.range)
      } else if isFlag || judge(text, named: name, meaning, from: context.source, into: &found) {
        covered = value.range.upperBound
      } else {
        let inner = Context(
          source: outer.source, name: value.name ?? context.name, meaning: meaning,
          depth: outer.depth + 1)
        if value.form == .assigned || value.form == .mentioned {
          line = (value.range.upperBound, inner)
        } else {
          scanInside(text, isWord: value.form == .word, in: inner, into: &found)
        }
      }
    }
  }

  /// Returns the name by which a test can refer to a value, and how strongly that name and the
  /// surrounding text suggest a secret.
  private mutating func nameAndMeaning(
    ofValueAt index: Int, among values: [NamedValues.Value], in bytes: [UInt8], _ context: Context
  ) -> (String, SecretRules.Meaning) {
    let value = values[index]
    let name = value.label(in: bytes, among: values, at: index) { self.meaning(of: $0) != .plain }
    var meaning = name.map { self.meaning(of: $0) } ?? .plain
    let container = value.container.map { self.meaning(of: $0) }
    let isAdded = container == .added || value.name.map { self.meaning(of: $0) } == .added
    if isAdded, meaning != .kept { meaning = .added }
    if meaning == .plain {
      // In prose and in a list, a name may come a word or two before its value.
      let before = name == nil || value.isInList ? values[..<index].suffix(2) : []
      let isNearName = before.contains {
        $0.range.count <= 24 && meanings(of: bytes[$0.range].text).standard >= .unlikely
      }
      let isWholeBody =
        name == nil && values.count == 1 && context.depth == 0 && context.name == "body"
      if context.meaning == .identifier { meaning = .identifier }
      if container == .certain || meaning == .plain && (isNearName || isWholeBody) {
        meaning = .unlikely
      }
    }
    // Naming the whole list with `adding` would also redact its other elements.
    let isOneOfMany = value.isInList && meaning <= .unlikely
    return (
      (isOneOfMany ? nil : name) ?? "* in \(name ?? value.container ?? context.name)", meaning
    )
  }

  private mutating func scanInside(
    _ text: ArraySlice<UInt8>, isWord: Bool, in context: Context, into found: inout Findings
  ) {
    guard text.count >= 5, context.depth <= 6, !text.starts(with: "data:image".utf8) else { return }
    let unescaped = Unescaped(text)
    if isWord, unescaped == nil { return judgeSteps(ofPath: text, in: context, into: &found) }
    guard unescaped != nil || text.contains(where: " /:;<=".utf8.contains) else { return }
    var inner = Findings()
    scan(unescaped?.bytes ?? Array(text), in: context, isNew: unescaped != nil, into: &inner)
    found.add(inner) {
      unescaped?.origin(of: $0) ?? $0.lowerBound + text.startIndex..<$0.upperBound + text.startIndex
    }
  }

  /// Classifies each component of a path, with the component before it as its name. One that
  /// follows a plural is an ID.
  private mutating func judgeSteps(
    ofPath path: ArraySlice<UInt8>, in context: Context, into found: inout Findings
  ) {
    guard path.count >= 12, context.meaning != .identifier, ValueTraits(path).isPath else { return }
    let steps = path.split(separator: 0x2F)
    for (before, step) in zip([[]] + steps, steps) where step.count >= 12 {
      let name = ValueTraits(before).has("^[A-Za-z_-]{1,24}$") ? before.text : ""
      let own = min(meanings(of: name).standard, .unlikely)
      let question = name.isEmpty ? "* in \(context.name)" : "\(name)/*"
      judge(
        step, named: question,
        own == .plain && name.count > 3 && name.hasSuffix("s") ? .identifier : own,
        from: .response, into: &found)
    }
  }

  /// Returns whether the value is a finding.
  @discardableResult
  private func judge(
    _ value: ArraySlice<UInt8>, named name: String, _ meaning: SecretRules.Meaning,
    from source: Source, into found: inout Findings
  ) -> Bool {
    // In `Bearer abc`, the scheme stays readable.
    let scheme: ArraySlice<UInt8> = value.prefix(meaning > .plain ? 11 : 0).prefix { $0 != 0x20 }
    let hasScheme = scheme.count < value.count && Self.schemes.contains(scheme.text.lowercased())
    let rest = hasScheme ? value.dropFirst(scheme.count + 1) : value
    let isKeyInHead =
      source == .requestHead && (meaning > .unlikely || ["key", "appid"].contains(name))
    guard
      meaning > .plain || meaning == .plain && ValueTraits.longLengths.contains(rest.count)
        || isKeyInHead
        || known.mayHave(rest)
    else { return false }
    let start = rest.prefix(ValueTraits.lengthLimit * 3)
    let text: ArraySlice<UInt8> = Unescaped(start).map { $0.bytes[...] } ?? start
    let looks = ValueTraits(text)
    var verdict = rules.verdict(
      on: looks, under: isKeyInHead && looks.isRandom ? max(meaning, .certain) : meaning,
      isSent: source != .response)
    var meaning = meaning
    if verdict != .secret, let copy = known.verdict(on: text, under: meaning) {
      // The value is a copy of a known secret, so its own name does not make it a new one.
      (verdict, meaning) = (copy, min(meaning, .possible))
    }
    guard verdict != .data else { return false }
    var finding = Occurrence(range: rest.indices, text: Unescaped(rest)?.bytes ?? Array(rest))
    (finding.meaning, finding.question) = (meaning, verdict == .doubtful ? name : nil)
    // A value in a known token format is reported by `SecretShapes`, which leaves its prefix
    // readable.
    if rules.usesStandardRules, meaning != .added, SecretShapes.isWhole(finding.text) {
      return false
    }
    found.all.append(finding)
    return true
  }

  private static let flags = ["true", "false", "null", "0", "1"]
  private static let schemes = [
    "bearer", "basic", "token", "digest", "bot", "apikey", "oauth", "dpop", "negotiate",
  ]

  private mutating func meaning(of name: String) -> SecretRules.Meaning {
    meanings(of: name).own
  }

  /// `standard` ignores the test's `adding` and `keeping`. It is for names that only hint at a
  /// nearby value, where an answer would otherwise raise new questions.
  private mutating func meanings(of name: String)
    -> (standard: SecretRules.Meaning, own: SecretRules.Meaning)
  {
    if let known = names[name] { return known }
    let standard = rules.usesStandardRules ? SecretRules.standardMeaning(of: name) : .plain
    let both = (standard, rules.answer(for: name) ?? standard)
    names[name] = both
    return both
  }
}
