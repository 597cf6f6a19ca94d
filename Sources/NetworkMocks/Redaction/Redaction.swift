import Foundation

/// Which values a recording leaves out because they are credentials.
///
/// A value is redacted by the name of its header, query item, form field, JSON key or XML element.
/// So is everything under such a name or beside it, and a JWT under any name.
/// Letter case, hyphens and underscores in names do not matter.
public struct Redaction: Sendable {
  /// Redacts cookies, and names that end in a word such as `authorization`, `token`, `secret`,
  /// `password`, `apiKey` or `signature`. Page tokens are kept.
  public static let standard: Redaction = Redaction()

  /// Keeps everything. Do not commit a recording made with this.
  public static let disabled: Redaction = Redaction(usesStandardNames: false)

  /// For failure messages and the transcript.
  static let masking = Redaction(placeholder: "***")

  private var usesStandardNames = true
  private var added: Set<String> = []
  private var kept: Set<String> = []
  /// What stands in for a redacted value.
  private(set) var placeholder = "REDACTED"

  /// Also redacts the values with these names.
  public func adding(_ names: String...) -> Redaction {
    var copy = self
    copy.added.formUnion(names.map(Self.normalized))
    copy.kept.subtract(names.map(Self.normalized))
    return copy
  }

  /// Keeps the values with these names.
  public func keeping(_ names: String...) -> Redaction {
    var copy = self
    copy.kept.formUnion(names.map(Self.normalized))
    return copy
  }

  func covers(_ name: String) -> Bool {
    let name = Self.normalized(name)
    if kept.contains(name) { return false }
    if added.contains(name) { return true }
    return usesStandardNames && SecretNames.covers(name)
  }

  /// Whether a name such as `credentials[id]` or `/tokens/0` leads into a secret.
  func covers(path: String) -> Bool {
    if covers(path) { return true }
    let steps = Self.steps(of: path)
    return steps.dropLast().contains { covers($0) } && !keeps(path) && !keeps(steps.last ?? "")
  }

  /// The names of the fields whose neighbour names a secret, as in `a[name]=password&a[value]=…`.
  func labelledNames(among fields: [Field]) -> Set<String> {
    func parents(_ field: Field, if test: (String) -> Bool) -> ArraySlice<String>? {
      let steps = Self.steps(of: field.name)
      return steps.last.map(test) == true ? steps.dropLast() : nil
    }
    let labelled = Set(
      fields.compactMap { field in
        parents(field) { Self.holdsLabel($0) && covers(label: field.value) }
      })
    guard !labelled.isEmpty else { return [] }
    return Set(
      fields.filter { parents($0, if: Self.holdsLabelledValue).map(labelled.contains) == true }
        .map(\.name))
  }

  /// In a query or a form, a long `key` is a credential too, and so is OAuth's `code`.
  func covers(parameter name: String, value: String? = nil, among fields: [Field]) -> Bool {
    if covers(path: name) { return !isCount(name, value: value) }
    switch Self.normalized(name) {
    case "key": return mayCover("key") && value?.utf8.count ?? .max >= Self.shortestKey
    case "code":
      return mayCover("code") && fields.contains { $0.name == "state" || $0.name == "grant_type" }
    default: return false
    }
  }

  /// Whether a name that is a credential only in some company may be taken for one.
  func mayCover(_ name: String) -> Bool { usesStandardNames && !kept.contains(name) }

  /// Whether a number under this name counts something, as `max_tokens` does.
  func isCount(_ name: String) -> Bool {
    let name = Self.normalized(name)
    return name.hasSuffix("tokens") && !added.contains(name)
  }

  /// The same for a value that is text, which must then be all digits.
  func isCount(_ name: String, value: String?) -> Bool {
    isCount(name) && value?.utf8.allSatisfy(\.isDigit) == true
  }

  /// Whether a value is itself the name of a credential, such as `refresh_token`.
  func isName(_ value: String) -> Bool {
    let name = Self.normalized(value)
    return added.contains(name) || SecretNames.isListed(name)
  }

  /// Whether a value names a credential that stands beside it, as `/user/password` does in a patch.
  func covers(label: String) -> Bool {
    label.utf8.count <= 100 && !label.contains(anyOf: "=?")
      && covers(label.components(separatedBy: "/").last ?? "")
  }

  func keeps(_ name: String) -> Bool { !kept.isEmpty && kept.contains(Self.normalized(name)) }

  /// Whether a member with this key tells what its sibling is, as `name` does for `value`.
  static func holdsLabel(_ key: String) -> Bool {
    let key = normalized(key)
    return key.hasSuffix("name") || key.hasSuffix("key")
      || ["k", "id", "field", "header", "label", "path", "property", "type"].contains(key)
  }

  static func holdsLabelledValue(_ key: String) -> Bool {
    let key = normalized(key)
    return key.contains("value")
      || ["v", "val", "content", "data", "old", "new"].contains(key)
  }

  /// The URL without its credentials.
  func url(_ text: String) -> String {
    var redactor = Redactor(self)
    return redactor.url(text)
  }

  /// Any text without its credentials.
  func text(_ text: String) -> String {
    var redactor = Redactor(self)
    return redactor.embedded(text)
  }

  private static let shortestKey = 16

  private static func steps(of path: String) -> [String] {
    path.split(whereSeparator: "/.[]".contains).map(String.init)
  }

  private static func normalized(_ name: String) -> String { SecretNames.normalized(name) }
}
