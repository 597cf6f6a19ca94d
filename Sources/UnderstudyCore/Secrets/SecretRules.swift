import Foundation

/// Judges whether a value is a secret, from its name and from what it looks like.
package struct SecretRules: Sendable {
  /// What a name says of its value. Each case says more than the last.
  package enum Meaning: Comparable, Sendable {
    /// The test has asked to keep it.
    case kept
    /// It names something public that is often random, such as a page token or an ID.
    case harmless
    case plain
    /// A secret if it looks random.
    case possible
    /// A secret if it is any text but a message.
    case certain
    /// The test has named it.
    case added
  }

  package static let standard = SecretRules()

  package var usesStandardRules = true
  /// Normalized names.
  package var added: Set<String> = []
  package var kept: Set<String> = []

  package init() {}

  private static let certainNames = words(
    """
    password passwd passphrase passcode pwd secret secretkey privatekey apikey accesskey authkey \
    signingkey encryptionkey masterkey accountkey subscriptionkey functionskey authorization \
    accesstoken refreshtoken idtoken authtoken sessiontoken bearertoken apitoken privatetoken \
    securitytoken csrftoken xsrftoken codeverifier clientassertion recoverycode backupcode mnemonic \
    seedphrase recoveryphrase otp otpcode mfacode smscode verificationcode cvv cvc pw
    """)
  private static let possibleNames = words(
    """
    token key code sid sig signature session sessionid sessid auth authentication credential jwt \
    assertion ticket appid cookie csrf xsrf hmac bearer pass samlresponse secretid
    """)
  private static let publicWords = words(
    """
    page next prev cursor continuation pagination sync skip delta resume idempotency public \
    publishable cache partition sort object dedup
    """)
  private static let publicEndings = words("id address hash url uri name type fingerprint etag arn")
  /// They may follow a name, as in `password2`, `tokens` and `passwordConfirm`.
  private static let qualifiers = words("confirmation confirm repeat again value string header s")
  /// What servers write under a secret's name to say something about it.
  private static let remarks = Set(
    words(
      """
      true false null none nil yes no string required optional invalid missing hidden undefined unknown \
      read write enabled disabled approved declined granted denied pending expired
      """))
  /// The public parts of a JSON Web Key.
  private static let publicNames = words("n x y x5c x5t x5ts256")

  package func meaning(of name: String) -> Meaning {
    let whole = Self.normalized(name)
    if !kept.isEmpty || !added.isEmpty {
      // `user[email]` and `user.email` are named by their last step too.
      let last = Self.normalized(
        name.split(whereSeparator: "/.[]".contains).last.map(String.init) ?? "")
      if kept.contains(whole) || kept.contains(last) { return .kept }
      if added.contains(whole) || added.contains(last) { return .added }
    }
    guard usesStandardRules else { return .plain }
    var stem = whole[...]
    while stem.last?.isNumber == true { stem.removeLast() }
    let forms = [stem, stem.dropLast(Self.qualifiers.first(where: stem.hasSuffix)?.count ?? 0)]
    func ends(in names: [String]) -> Bool {
      forms.contains { form in names.contains(where: form.hasSuffix) }
    }
    if ends(in: Self.certainNames) { return .certain }
    if ends(in: Self.possibleNames) {
      return Self.publicWords.contains(where: whole.contains) ? .harmless : .possible
    }
    if ends(in: Self.publicEndings) || Self.publicNames.contains(whole) { return .harmless }
    return ["secret", "password", "token"].contains(where: whole.contains) ? .possible : .plain
  }

  /// - Parameter isSent: Whether the app sent it. An app sends no messages under a secret's name,
  ///   and a person's password may be any words.
  package func isSecret(_ value: ArraySlice<UInt8>, under meaning: Meaning, isSent: Bool) -> Bool {
    guard !value.isEmpty else { return false }
    switch meaning {
    case .added: return true
    case .certain: return !Self.isRemark(value.prefix(256), isSent: isSent)
    case .possible: return Self.looksRandom(value)
    case .plain, .harmless, .kept: return false
    }
  }

  /// Whether a value is too irregular to be words, a date, an amount or a path.
  package static func looksRandom(_ value: ArraySlice<UInt8>) -> Bool {
    guard value.count >= 12 else { return false }
    let text = String(decoding: value.prefix(256), as: UTF8.self)
    let (count, isWhole) = (text.utf8.count, value.count <= 256)
    let ordinary =
      #"[\s{}<>\x{80}-\x{10FFFF}]|://|^0x[\da-fA-F]{40}$|^[A-Z]{2}[\da-f]{32}$|\d{4}-\d\d-\d\d(?:T|$)|^\S+@\S+\.\w+$"#
    let fileName = #"\.(?:[a-z]{2,4}|mp[34])$"#
    guard
      text.range(of: isWhole ? ordinary + "|" + fileName : ordinary, options: .regularExpression)
        == nil
    else { return false }
    // Random text changes between digits, small letters and capitals far more often than names do.
    var (digitChanges, caseChanges, run, longestRun, vowels) = (0, 0, 0, 0, 0)
    var last = UInt8(ascii: "-")
    for byte in text.utf8 {
      if last.isDigit && byte.isLetter || last.isLetter && byte.isDigit { digitChanges += 1 }
      if last.isLetter, byte.isLetter, last > 0x60, byte < 0x60 { caseChanges += 1 }
      if "aeiou".utf8.contains(byte | 0x20) { vowels += 1 }
      run = byte.isLetter || byte.isDigit ? run + 1 : 0
      (longestRun, last) = (max(longestRun, run), byte)
    }
    return count >= 20 && count % 4 == 0 && last == UInt8(ascii: "=")
      || longestRun >= 16 && digitChanges >= 3 || longestRun >= 20 && vowels * 4 < count
      || longestRun >= 6 && digitChanges + caseChanges >= max(4, min(count / 4, 6))
        && (digitChanges >= 2 || caseChanges * 4 >= count)
  }

  private static func isRemark(_ value: ArraySlice<UInt8>, isSent: Bool) -> Bool {
    let text = String(decoding: value, as: UTF8.self)
    if remarks.contains(text.lowercased()) || text.allSatisfy("*•xX.".contains) { return true }
    // A sentence, a word that labels a field, a placeholder, a version, a link, a date or a template.
    let message =
      #"^(?:\p{L}[\p{L}'’,.:!?-]*+|\d{1,3}[,.]?)(?: [("]?(?:\p{L}[\p{L}'’-]*+|\d{1,3})[)",.:!?]*+)++$"#
      + #"|^[A-Z]++(?:_[A-Z]++)++$|^[\^~v]?\d++\.\d++\.\d|^(?:\p{Lu}\p{Ll}++|\p{Lu}\p{L}*+(?:-\p{L}++)++|[\p{L}&&\P{ASCII}]++)[?:.]?$|^(?:/[a-z]|https?://)[^?@]*$|^\d{4}-\d\d-\d\d|^(?:\$?\{|<)[^"]*[}>]$"#
    return !isSent && text.range(of: message, options: .regularExpression) != nil
      // A wallet's phrase is twelve small words or more.
      && text.range(of: "^(?:[a-z]{3,8} ){11}", options: .regularExpression) == nil
  }

  /// The name in small letters, without hyphens, underscores and other punctuation.
  package static func normalized(_ name: String) -> String {
    String(
      decoding: name.lowercased().utf8.filter { $0.isLetter || $0.isDigit || $0 >= 0x80 },
      as: UTF8.self)
  }

  private static func words(_ text: String) -> [String] { text.components(separatedBy: " ") }
}
