import Foundation

/// Which values a recording leaves out because they are credentials.
///
/// A value is redacted by the name of its header, query item, form field, JSON key or XML element.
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
    guard usesStandardNames else { return false }
    return Self.wholeNames.contains(name)
      || Self.endings.contains(where: name.hasSuffix)
        && !Self.harmless.contains(where: name.hasSuffix)
  }

  /// In a query or a form, `key` is a credential too, and so is OAuth's `code`.
  func covers(parameter name: String, among fields: [Field]) -> Bool {
    if covers(name) { return true }
    let name = Self.normalized(name)
    guard usesStandardNames, !kept.contains(name) else { return false }
    return name == "key"
      || name == "code" && fields.contains { $0.name == "state" || $0.name == "grant_type" }
  }

  /// The URL without its credentials.
  func url(_ text: String) -> String {
    var redactor = Redactor(self)
    return redactor.url(text)
  }

  private static let endings = [
    "authorization", "cookie", "token", "secret", "password", "passwd", "passphrase", "passcode",
    "apikey", "accesskey", "secretkey", "privatekey", "authkey", "subscriptionkey", "credential",
    "credentials", "signature", "sessionid", "sessionkey", "codeverifier", "assertion", "jwt",
    "passwordconfirmation",
  ]
  private static let harmless = [
    "pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "synctoken",
    "allowcredentials",
  ]
  private static let wholeNames: Set = [
    "auth", "xauth", "authentication", "pwd", "pass", "otp", "sig",
  ]

  private static func normalized(_ name: String) -> String {
    name.lowercased().utf8Bytes.filter { $0.isLetter || $0.isDigit || $0 >= 0x80 }[...].text
  }
}
