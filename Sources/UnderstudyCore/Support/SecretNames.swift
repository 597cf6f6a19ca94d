import Foundation

/// The one list of names whose values are credentials, for messages and for recordings.
package enum SecretNames {
  /// Whether a name is on the list, in any spelling, also as `tokens` or `passwordConfirm`.
  package static func covers(_ name: String) -> Bool {
    let name = normalized(name)
    return isListed(name) || isListed(stem(of: name))
  }

  /// Whether a normalized name is on the list as it stands.
  package static func isListed(_ name: String) -> Bool {
    wholeNames.contains(name)
      || endings.contains(where: name.hasSuffix) && !harmless.contains(where: name.hasSuffix)
  }

  /// The name in small letters, without hyphens, underscores and other punctuation.
  package static func normalized(_ name: String) -> String {
    name.lowercased().components(separatedBy: punctuation).joined()
  }

  private static func stem(of name: String) -> String {
    var stem = name[...]
    while stem.last?.isNumber == true { stem.removeLast() }
    return String(stem.dropLast(qualifiers.first(where: stem.hasSuffix)?.count ?? 0))
  }

  private static let punctuation = CharacterSet.alphanumerics.inverted
  private static let endings = [
    "authorization", "cookie", "token", "secret", "password", "passwd", "passphrase", "passcode",
    "apikey", "accesskey", "secretkey", "privatekey", "authkey", "subscriptionkey", "credential",
    "credentials", "signature", "sessionid", "sessionkey", "codeverifier", "assertion", "jwt",
    "functionskey", "masterkey", "signingkey", "encryptionkey", "accountkey",
  ]
  private static let harmless = [
    "pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "synctoken",
    "allowcredentials", "allowcredential",
  ]
  private static let wholeNames: Set = [
    "auth", "xauth", "authentication", "pwd", "pass", "otp", "sig", "csrf", "xsrf",
  ]
  private static let qualifiers = [
    "confirmation", "confirm", "repeat", "again", "value", "string", "hash", "header", "s",
  ]
}
