import Foundation

/// Which values a recording replaces with stand-ins, because they are secrets.
///
/// A value is a secret if it has an unmistakable shape, such as a JWT; if the app sends it as a
/// credential; or if it is random and under a name such as `access_token`. If a value could be one,
/// nothing is written, and the error asks for its name in `adding` or `keeping`. Letter case, hyphens
/// and underscores in names do not matter.
public struct Redaction: Sendable {
  /// Replaces the secrets, and asks about the doubtful values.
  public static let standard: Redaction = Redaction()

  /// Keeps everything. Do not commit a recording made with this.
  public static let disabled: Redaction = {
    var redaction = Redaction()
    redaction.rules.usesStandardRules = false
    return redaction
  }()

  private(set) var rules = SecretRules()

  /// Also replaces whatever stands under these names.
  public func adding(_ names: String...) -> Redaction { answering(names, .added) }

  /// Keeps the values with these names.
  public func keeping(_ names: String...) -> Redaction { answering(names, .kept) }

  /// The rules for a file that two tests share. What either is adding is a secret.
  func merged(with other: Redaction) -> Redaction {
    var copy = self
    copy.rules.usesStandardRules = rules.usesStandardRules || other.rules.usesStandardRules
    copy.rules.answers.merge(other.rules.answers, uniquingKeysWith: max)
    return copy
  }

  func answering(_ names: [String], _ answer: SecretRules.Meaning) -> Redaction {
    var copy = self
    for name in names { copy.rules.answers[SecretRules.normalized(name)] = answer }
    return copy
  }
}

extension String {
  /// The text for a failure message or the transcript, with stars for what may be a secret.
  var masked: String { SecretScanner.masked(self) }

  /// Whether a value with this name may have a secret, so that a message must not show it.
  func hasSecret(named name: String) -> Bool { SecretScanner.masked(self, named: name) != self }

  func hasSecret(asHeader name: String) -> Bool {
    var finder = SecretFinder(.standard)
    return !finder.findings(inHeader: Field(name: name, value: self), isSent: true).isEmpty
  }
}
