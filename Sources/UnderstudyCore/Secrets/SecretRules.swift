import Foundation

/// Classifies one value by its name and its form: as a secret, as data, or as doubtful, which the
/// test must decide.
package struct SecretRules: Sendable {
  /// How strongly a name suggests that its value is a secret, from the weakest case to the
  /// strongest.
  package enum Meaning: Comparable, Sendable {
    /// The test has named it with `keeping`.
    case kept
    /// It names something public that is often random, such as an ID or a page token.
    case identifier
    case plain
    /// It mostly names data, as `key` and `code` do.
    case unlikely
    /// It often names a secret, but also words and numbers, as `token` does.
    case possible
    /// It may name a secret of any form, as `pin` does.
    case likely
    /// It can only name a secret, as `password` does.
    case certain
    /// The test has named it with `adding`.
    case added
  }

  enum Verdict { case data, doubtful, secret }

  package var usesStandardRules = true
  /// The names that the test has passed to `adding` or `keeping`, in normalized form.
  package var answers: [String: Meaning] = [:]

  package init() {}

  /// A name is split into lowercase words. The first pattern that matches their end gives its
  /// meaning.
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
    // `user[email]` and `user.email` also match an answer for their last component.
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

  /// - Parameter isSent: Whether the app sent the value in a field of its own. An app does not send
  ///   a placeholder as a password, and a real password may be ordinary words.
  func verdict(on value: ValueTraits, under meaning: Meaning, isSent: Bool) -> Verdict {
    guard !value.text.isEmpty, usesStandardRules || meaning == .added else { return .data }
    switch meaning {
    case .added: return .secret
    case .certain where isSent || value.isRandom: return .secret
    case .certain, .likely: return value.isPlaceholder ? .data : .doubtful
    case .possible: return value.isRandom || value.isTokenLike ? .doubtful : .data
    case .unlikely: return value.isRandom || value.isLikePassword ? .doubtful : .data
    case .plain: return value.isLongAndRandom && !value.isIdentifier ? .doubtful : .data
    case .identifier, .kept: return .data
    }
  }

  /// The name in lowercase, with all punctuation removed except `*`, which stands for a value.
  package static func normalized(_ name: String) -> String {
    let kept = name.lowercased().utf8.filter {
      $0.isLetter || $0.isDigit || $0 == 0x2A || $0 > 0x7F
    }
    return String(decoding: kept, as: UTF8.self)
  }
}
