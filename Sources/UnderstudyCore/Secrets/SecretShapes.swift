import Foundation

/// The credentials that are known by their shape, wherever they stand.
enum SecretShapes {
  /// In each, the one capturing group is the secret. What stands around it stays readable.
  private static let table = [
    #"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*+(?:[\w-]++: [^\n]*+\s*+){0,4}([\w+/=][\w+/=\s]*[\w+/=])"#,
    #"eyJ[\w-]{4,}+\.[\w-]*+\.([\w-]*+(?:\.[\w-]++){0,2})"#,  // JWT and JWE
    #"(?i:Bearer) ((?=[\w.~+/|-]{0,64}?(?:\d|[a-z][A-Z]))[\w.~+/|-]{12,}+=*+)"#,
    #"Basic ((?=[A-Za-z]{0,64}?(?:[\d+/=]|[a-z][A-Z]))[A-Za-z\d+/]{7,}+=*+)"#,
    #"[a-z][a-z\d+]{1,20}://[^\s/:@"'<>\\]{0,200}+:([^\s/@"'<>\\]{1,500}+)@"#,  // A URL's password
    #"[sr]k_(?:live|test|prod)_(\w{10,}+)"#,  // Stripe, Clerk
    #"whsec_([\w+/=]{16,}+)"#,  // Stripe, Svix
    #"(?:pi|seti|cs)_[A-Za-z\d]{10,}+_secret_(\w{10,}+)"#,  // Stripe
    // OpenAI, Anthropic
    #"sk-(?:proj-|svcacct-|admin-|or-v1-|ant-\w{3,8}-)?+((?=[\w-]{0,40}?[\dA-Z])[\w-]{20,}+)"#,
    #"(?:gh[pousr]|github_pat)_(\w{20,}+)"#,  // GitHub
    #"gl(?:pat|rt|dt|ptt|oas|cbt)-([\w.-]{16,}+)"#,  // GitLab
    #"(?:xox[abeprs]|xapp)-([\w-]{10,}+)"#,  // Slack
    #"services/T[A-Z\d]{3,12}/B[A-Z\d]{3,12}/(\w{16,}+)"#,  // Slack's webhooks
    #"hooks\.slack\.com/(?:workflows|triggers)/[\w/]{10,80}/(\w{16,}+)"#,
    #"api/(?:v\d++/)?webhooks/\d{10,}+/([\w-]{30,}+)"#,  // Discord's webhooks
    #"([MNO][\w-]{22,26}\.[\w-]{6}\.[\w-]{27,}+)"#,  // Discord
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
    #"(?:sq0(?:atp|csp)-|EAA[A-Z])([\w-]{22,}+)"#,  // Square, Meta
    #"(?:npm|hf|gsk|r8|ntn|sbp|dckr_pat|lin_api|do[opr]_v1|sb_secret)_([\w-]{27,}+)"#,
    #"(?:pypi-AgE|hv[sb]\.|dp\.(?:pt|st|sa)\.|ATATT|PMAK-|NRAK-|glsa_|sntry[su]_|xai-|pplx-)([\w.=-]{24,}+)"#,
    #"AGE-SECRET-KEY-1([A-Z\d]{50,}+)"#,
  ]

  private static let expression = try? NSRegularExpression(
    pattern: #"(?<![A-Za-z\d])(?<!\w[_-](?=eyJ))(?:"# + table.joined(separator: "|") + ")")

  /// Each match, and the secret in it.
  static func matches(in bytes: [UInt8]) -> [(whole: Range<Int>, secret: Range<Int>)] {
    // With every other byte as one letter, a place in the text is a place in the bytes.
    var (ascii, index) = (bytes, 0)
    while index < ascii.count {
      if ascii[index] >= 0x80 { ascii[index] = UInt8(ascii: "?") }
      index += 1
    }
    let found = expression?.matches(
      in: String(decoding: ascii, as: UTF8.self), range: NSRange(location: 0, length: ascii.count))
    return (found ?? []).compactMap { match in
      let groups = (1..<match.numberOfRanges).lazy.compactMap { Range(match.range(at: $0)) }
      guard let whole = Range(match.range), let secret = groups.first, !secret.isEmpty else {
        return nil
      }
      return (whole, secret)
    }
  }
}
