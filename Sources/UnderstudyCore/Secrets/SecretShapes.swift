import Foundation

/// The token formats by which a credential is recognized anywhere in a text, whatever its name.
enum SecretShapes {
  /// In each pattern, the one capturing group is the secret. The rest of the match stays readable.
  private static let table = [
    #"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*+(?:[\w-]++: [^\n]*+\s*+){0,4}([\w+/=][\w+/=\s]*[\w+/=])"#,
    #"eyJ[\w-]{4,}+\.[\w-]*+\.([\w-]*+(?:\.[\w-]++){0,2})"#,  // JWT and JWE
    #"(?i:Bearer) ([\w.~+/|-]{12,}+=*+)"#,
    #"Basic ([A-Za-z\d+/]{7,}+=*+)"#,
    #"[a-z][a-z\d+]{1,20}://[^\s/:@"'<>\\]{0,200}+:([^\s/@"'<>\\]{1,500}+)@"#,  // A URL's password
    #"[sr]k_(?:live|test|prod)_(\w{10,}+)"#,  // Stripe, Clerk
    #"whsec_([\w+/=]{16,}+)"#,  // Stripe, Svix
    #"(?:pi|seti|cs)_[A-Za-z\d]{10,}+_secret_(\w{10,}+)"#,  // Stripe
    // OpenAI, Anthropic
    #"sk-(?:proj-|svcacct-|admin-|or-v1-|ant-\w{3,8}-)?+((?=[\w-]{0,60}?[A-Za-z\d]{16})[\w-]{20,}+)"#,
    #"(?:gh[pousr]|github_pat)_(\w{20,}+)"#,  // GitHub
    #"gl(?:pat|rt|dt|ptt|oas|cbt)-([\w.-]{16,}+)"#,  // GitLab
    #"(?:xox[abeprs]|xapp)-([\w-]{10,}+)"#,  // Slack
    #"services/T[A-Z\d]{3,12}/B[A-Z\d]{3,12}/(\w{16,}+)"#,  // Slack's webhooks
    #"hooks\.slack\.com/(?:workflows|triggers)/[\w/]{10,80}/(\w{16,}+)"#,
    #"api/(?:v\d++/)?webhooks/\d{10,}+/([\w-]{30,}+)"#,  // Discord's webhooks
    #"(?:infura\.io|alchemy\.com|alchemyapi\.io|exchangerate-api\.com)/(?:ws/)?v\d/([\w-]{16,}+)"#,
    #"(?:IDENTIFIED(?: WITH \w++)? BY|PASSWORD) '([^'\s]{1,200}+)'"#,  // SQL
    #"IncomingWebhook/([\da-f]{32})"#,  // Teams
    #"hooks/catch/\d++/(\w{6,}+)"#,  // Zapier
    #"(?:bot)?\d{6,12}:((?=[\w-]{0,34}?[A-Z])[\w-]{34,}+)"#,  // Telegram
    #"A[KS]IA([A-Z\d]{16})\b"#,  // AWS
    #"AIza([\w-]{30,}+)"#,  // Google
    #"(?:ya29\.|GOCSPX-|1//0)([\w.-]{20,}+)"#,
    #"SG\.([\w-]{16,}+\.[\w-]{16,}+)"#,  // SendGrid
    #"([\da-f]{32})-us\d{1,2}\b"#,  // Mailchimp
    #"(?:key|xkeysib)-([\da-f]{32}[\w-]*+)"#,  // Mailgun, Brevo
    #"shp(?:at|ss|ca|pa)_([\da-fA-F]{32})"#,  // Shopify
    #"sq0(?:atp|csp)-([\w-]{22,}+)"#,  // Square
    #"(?:npm|hf|gsk|r8|ntn|sbp|dckr_pat|lin_api|do[opr]_v1|sb_secret)_([A-Za-z\d]{27,}+[\w-]*+)"#,
    #"(?:pypi-AgE|hv[sb]\.|dp\.(?:pt|st|sa)\.|ATATT|PMAK-|NRAK-|glsa_|sntry[su]_|xai-|pplx-)([\w.=-]{24,}+)"#,
    #"AGE-SECRET-KEY-1([A-Z\d]{50,}+)"#,
  ]

  private static let start = #"(?<![A-Za-z\d])(?<!\w[_-](?=eyJ))"#
  private static let secrets = try? NSRegularExpression(
    pattern: start + "(?:" + table.joined(separator: "|") + ")")
  /// The user of a URL, and the password of an address such as `app:word@tcp(db)` or `app/word@db:1`.
  private static let users = try? NSRegularExpression(
    pattern:
      #"(?:://(?!git@)([^\s/:@"'<>\\]{1,200}+)|(?<![\w/])\w{1,64}+[:/]([^\s/:@"'<>\\]{1,200}+)"#
      + #"(?=@(?!sha256)[\w.-]{1,200}+(?:\(|:\d)))@([\w.-]{1,200}+)"#)

  static func find(in bytes: [UInt8], into found: inout Findings) {
    guard bytes.count >= 10 else { return }
    for (whole, secret) in matches(in: bytes) {
      found.all.append(.init(range: secret, text: Array(bytes[secret])))
      found.shapes.append(whole)
    }
    for (_, groups) in bytes.contains(0x40) ? matches(of: users, in: bytes) : []
    where groups.count == 2 {
      var user = SecretScanner.Occurrence(range: groups[0], text: Array(bytes[groups[0]]))
      (user.meaning, user.question) = (.plain, "*@" + bytes[groups[1]].text)
      found.all.append(user)
    }
  }

  /// Whether the whole value is in a known format. A PEM key continues after its secret part.
  static func isWhole(_ value: [UInt8]) -> Bool {
    guard let whole = matches(in: value).first?.whole, whole.lowerBound == 0 else { return false }
    return whole.upperBound == value.count || value[0] == UInt8(ascii: "-")
  }

  /// Each match, and the secret in it.
  private static func matches(in bytes: [UInt8]) -> [(whole: Range<Int>, secret: Range<Int>)] {
    matches(of: secrets, in: bytes).compactMap { whole, groups in
      guard let secret = groups.first, !secret.isEmpty else { return nil }
      // These two words also occur in ordinary sentences.
      switch bytes[whole].prefix(6).text.lowercased() {
      case "basic ":
        let decoded = Data(base64Encoded: Data(bytes[secret])).flatMap {
          String(data: $0, encoding: .utf8)
        }
        return decoded?.contains(":") == true ? (whole, secret) : nil
      case "bearer":
        // The token may have a shape of its own.
        if let inner = matches(in: Array(bytes[secret])).first, inner.whole.count == secret.count {
          let start = secret.lowerBound
          return (whole, start + inner.secret.lowerBound..<start + inner.secret.upperBound)
        }
        return ValueTraits(bytes[secret]).isRandom ? (whole, secret) : nil
      default: return (whole, secret)
      }
    }
  }

  private static func matches(of expression: NSRegularExpression?, in bytes: [UInt8])
    -> [(whole: Range<Int>, groups: [Range<Int>])]
  {
    // Each byte that is not ASCII is replaced by one letter, so that offsets in the string equal
    // offsets in the bytes.
    var (ascii, index) = (bytes, 0)
    while index < ascii.count {
      if ascii[index] >= 0x80 { ascii[index] = UInt8(ascii: "?") }
      index += 1
    }
    let found = expression?.matches(
      in: ascii[...].text, range: NSRange(location: 0, length: ascii.count))
    return (found ?? []).compactMap { match in
      let groups = (1..<match.numberOfRanges).compactMap { Range(match.range(at: $0)) }
      return Range(match.range).map { ($0, groups) }
    }
  }
}
