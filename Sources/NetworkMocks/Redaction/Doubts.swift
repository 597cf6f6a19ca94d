/// The values of a recording that could be secrets, by the names with which a test answers for them.
struct Doubts {
  private struct Doubt {
    /// The name as it was first spelled, and the shape and place of its first value.
    var name: String
    let description: String
    var values: Set<[UInt8]>
  }

  private var doubts: [String: Doubt] = [:]

  /// The names in the order of the message.
  var names: [String] { sorted.map(\.name) }

  private var sorted: [Doubt] { doubts.sorted { $0.key < $1.key }.map(\.value) }

  mutating func add(_ value: [UInt8], named name: String, in place: () -> String) {
    let key = SecretRules.normalized(name)
    if doubts[key] == nil {
      let description = "\(ValueTraits(value[...]).shape), in \(place())"
      doubts[key] = Doubt(name: name, description: description, values: [])
    }
    doubts[key]?.values.insert(value)
  }

  /// Asks by names that stand only for the doubtful values, and not for all under a name.
  mutating func narrowNames() {
    for (key, doubt) in doubts where !doubt.name.contains("*") {
      doubts[key]?.name = "* in \(doubt.name)"
    }
  }

  /// Why the recording is not written, and the lines to paste. Nil if nothing is doubtful.
  var question: String? {
    guard !doubts.isEmpty else { return nil }
    let lines = sorted.map { doubt in
      let others = doubt.values.count - 1
      return "\(String(reflecting: doubt.name)): \(doubt.description)"
        + (others == 0 ? "" : ", and \(Wording.count(others, "other value"))")
    }
    let list = names.map { String(reflecting: $0) }.joined(separator: ", ")
    return Wording.paragraphs(
      "It was not written, because the values under \(Wording.count(doubts.count, "name")) could be "
        + "secrets.", Wording.list(lines, limit: .max),
      """
      Say which they are, beside any names that the test already gives, and record again.
      If they are secrets:
        redaction: .standard.adding(\(list))
      If they are data:
        redaction: .standard.keeping(\(list))
      """,
      doubts.count == 1 ? nil : "For some of each, chain the two: .standard.adding(…).keeping(…)")
  }
}
