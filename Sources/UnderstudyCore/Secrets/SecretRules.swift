import Foundation

/// Judges one value by its name and its looks: it is a secret, it is data, or only a person can tell.
package struct SecretRules: Sendable {
  /// What a name says of its value. Each case says more than the last.
  package enum Meaning: Comparable, Sendable {
    /// The test is `keeping` it.
    case kept
    /// It names something public that is often random, such as an ID or a page token.
    case identifier
    case plain
    /// It mostly names data, as `key` and `code` do.
    case unlikely
    /// It often names a secret, but also words and numbers, as `token` does.
    case possible
    /// It may name a secret of any looks, as `pin` does.
    case likely
    /// It can mean nothing else.
    case certain
    /// The test is `adding` it.
    case added
  }

  enum Verdict { case data, doubtful, secret }

  package var usesStandardRules = true
  /// Whether the test is `adding` or `keeping` a name, by its normalized form.
  package var answers: [String: Meaning] = [:]

  package init() {}

  /// The first pattern that matches the end of a name, written as small words, gives its meaning.
  private static let names: [(meaning: Meaning, pattern: NSRegularExpression?)] = [
    (
      .certain,
      #"passw(or)?d|pass ?(phrase|code)|secret|mnemonic|\b(pwd?|otp|cv[vc])|code ?verifier"#
    ),
    (
      .certain,
      "(secret|private|api|access|auth|signing|encryption|master|account|subscription) ?key"
    ),
    (.certain, #"(access|refresh|\bid|auth|session|bearer|api|private|security|[cx]srf) ?token"#),
    (
      .likely,
      #"\b(pass|pin|psk|otp code)|de passe|(pass|kenn)wort|contraseña|senha|security answer"#
    ),
    (.likely, "(recovery|backup|mfa|sms|access|verification) ?code|(seed|recovery) ?phrase"),
    (
      .identifier,
      #"\b(page|next|prev\b|previous|cursor|continu|pagin|sync|skip|idempot|publi|cache).*"#
    ),
    (
      .possible,
      #"token|pass|\bauth(orization)?|credential|jwt|bearer|assertion|cookie|[cx]srf|hmac"#
    ),
    (.possible, "(sess(ion)?|secret) ?id|saml ?response|password hash"),
    (.unlikely, #"\b(key|code|sid|sig(nature)?|session|ticket|access|refresh|seed|licen[cs]e)"#),
    (.unlikely, #"\b((web)?hook|invite|share|reset|param|arg|cmd)"#),
    (
      .identifier,
      #"id|hash|digest|checksum|print|integrity|\b(sha(\d.*)?|md5|etag|arn|ref|[nxy]|x5[ct].*)"#
    ),
    (
      .identifier, #"name|type|version|slug|after|before|nonce|state|challenge|address|certificate"#
    ),
    (.identifier, "(avatar|image|photo|picture|icon|thumbnail).*"),
    (.unlikely, "(secret|passw|token).*"),
  ].map { meaning, pattern in
    let qualifier = #"(s| ?\d+| confirm\w*| repeat| again| value| string| header){0,2}$"#
    return (meaning, try? NSRegularExpression(pattern: "(\(pattern))" + qualifier))
  }

  package func meaning(of name: String) -> Meaning {
    answer(for: name) ?? (usesStandardRules ? Self.standardMeaning(of: name) : .plain)
  }

  func answer(for name: String) -> Meaning? {
    guard !answers.isEmpty else { return nil }
    // `user[email]` and `user.email` are named by their last step too.
    let last = name.split(whereSeparator: "/.[]".contains).last.map(String.init) ?? name
    return answers[Self.normalized(name)] ?? answers[Self.normalized(last)]
  }

  static func standardMeaning(of name: String) -> Meaning {
    let words = name.suffix(100).replacingOccurrences(
      of: #"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[^\p{L}\d]+"#, with: " ",
      options: .regularExpression
    ).lowercased().trimmingCharacters(in: .whitespaces)
    let all = NSRange(location: 0, length: words.utf16.count)
    return names.first { $0.pattern?.firstMatch(in: words, range: all) != nil }?.meaning ?? .plain
  }

  /// - Parameter isSent: Whether the app sent it in a field of its own. An app puts no remark into a
  ///   password's field, and a person's password may be any words.
  func verdict(on value: ValueLooks, under meaning: Meaning, isSent: Bool) -> Verdict {
    guard !value.text.isEmpty, usesStandardRules || meaning == .added else { return .data }
    switch meaning {
    case .added: return .secret
    case .certain where isSent || value.isRandom: return .secret
    case .certain, .likely: return value.isRemark ? .data : .doubtful
    case .possible: return value.isRandom || value.isCoined ? .doubtful : .data
    case .unlikely: return value.isRandom || value.isLikePassword ? .doubtful : .data
    case .plain: return value.isLongAndRandom && !value.isIdentifier ? .doubtful : .data
    case .identifier, .kept: return .data
    }
  }

  /// The name in small letters, with no punctuation but the star that stands for a value.
  package static func normalized(_ name: String) -> String {
    let kept = name.lowercased().utf8.filter {
      $0.isLetter || $0.isDigit || $0 == 0x2A || $0 > 0x7F
    }
    return String(decoding: kept, as: UTF8.self)
  }
}
