import Foundation

/// Which values a recording replaces with stand-ins, because they are secrets.
///
/// A value is a secret if it has a known shape, such as a JWT; if it is a cookie's, or text under a
/// name such as `password`; or if it looks random, and is near a name such as `token` or in a request
/// header that is not well known. Letter case, hyphens and underscores in names do not matter.
public struct Redaction: Sendable {
  /// Replaces those values.
  public static let standard: Redaction = Redaction()

  /// Keeps everything. Do not commit a recording made with this.
  public static let disabled: Redaction = {
    var redaction = Redaction()
    redaction.rules.usesStandardRules = false
    return redaction
  }()

  private(set) var rules = SecretRules.standard

  /// Also replaces whatever stands under these names.
  public func adding(_ names: String...) -> Redaction {
    var copy = self
    copy.rules.added.formUnion(names.map(SecretRules.normalized))
    copy.rules.kept.subtract(names.map(SecretRules.normalized))
    return copy
  }

  /// Keeps the values with these names.
  public func keeping(_ names: String...) -> Redaction {
    var copy = self
    copy.rules.kept.formUnion(names.map(SecretRules.normalized))
    return copy
  }
}

extension String {
  /// The text for a failure message or the transcript, with stars for its secrets.
  var masked: String { SecretScanner.masked(self) }

  /// Whether a value with this name has a secret that a message must not show.
  func hasSecret(named name: String) -> Bool { SecretScanner.masked(self, named: name) != self }

  func hasSecret(asHeader name: String) -> Bool {
    var finder = SecretFinder(.standard)
    return !finder.findings(inHeader: Field(name: name, value: self), isSent: true).isEmpty
  }
}
