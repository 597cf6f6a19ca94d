/// Follows the tags of a document, to know which text is under a secret's name or beside it.
struct OpenElements {
  private struct Element {
    let tag: String
    /// What it is called. In a property list that is the `<key>` before it.
    let name: String
    let isSecret: Bool
    /// Whether it is secret by its own name or an outer one's, and not by a label beside it.
    let isUnderSecretName: Bool
    /// Its place in the document.
    let number: Int
  }

  /// How far back an end tag looks for its start, past those that HTML leaves unclosed.
  private static let reach = 100
  /// What a property list needs in place of text, so that it still decodes.
  private static let typedPlaceholders = [
    "integer": "0", "real": "0", "date": "2001-01-01T00:00:00Z",
  ]

  private let rules: Redaction
  private var open: [Element] = []
  private var count = 0
  /// The elements in which a child names a secret, as `<name>password</name>` does.
  private(set) var labelled: Set<Int>
  private var key: String?
  private var isAfterLabel = false

  init(rules: Redaction, labelled: Set<Int> = []) {
    self.rules = rules
    self.labelled = labelled
  }

  private var isInLabelled: Bool { labelled.contains(open.last?.number ?? -1) }

  var isInSecret: Bool { open.last?.isSecret == true }

  var isUnderSecretName: Bool { open.last?.isUnderSecretName == true }

  /// What stands in for the text here, if the usual word cannot.
  var typedPlaceholder: String? {
    guard ["dict", "array"].contains(open.dropLast().last?.tag) else { return nil }
    return open.last.flatMap { Self.typedPlaceholders[$0.tag] }
  }

  mutating func enter(_ tag: String, namesSecret: Bool) {
    let name = key ?? tag
    let isLabelled =
      isAfterLabel && !Redaction.holdsLabel(name)
      || isInLabelled && Redaction.holdsLabelledValue(name)
    let isNamed = !rules.keeps(name) && (isUnderSecretName || rules.covers(name))
    let isSecret = isNamed || !rules.keeps(name) && (isInSecret || namesSecret || isLabelled)
    open.append(
      Element(tag: tag, name: name, isSecret: isSecret, isUnderSecretName: isNamed, number: count))
    (key, isAfterLabel, count) = (nil, false, count + 1)
  }

  mutating func leave(_ tag: String) {
    if open.last?.tag != tag || isInLabelled { isAfterLabel = false }
    if tag != "key" { key = nil }
    guard let index = open.suffix(Self.reach).lastIndex(where: { $0.tag == tag }) else { return }
    open.removeSubrange(index...)
  }

  /// Returns whether the text is to be hidden.
  mutating func read(_ text: String) -> Bool {
    guard let element = open.last else { return false }
    let parent = open.count - 2
    if element.tag == "key", parent >= 0, open[parent].tag == "dict" {
      key = text
      return false
    }
    if !element.isSecret, Redaction.holdsLabel(element.name), rules.covers(label: text) {
      // In a property list the next element is another key, and not the value.
      isAfterLabel = element.name == element.tag
      if parent >= 0 { labelled.insert(open[parent].number) }
    }
    return element.isSecret && !rules.isCount(element.name, value: text)
  }
}
