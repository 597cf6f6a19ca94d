import Foundation

/// Gives each secret of a recording one stand-in, wherever it stands.
///
/// It first learns all the messages, in the order in which they were sent, and then rewrites them,
/// in the order of the file. Stand-ins are numbered as they are first written, so they tell nothing of
/// their secrets, and are the same when the test is recorded again.
struct Redactor {
  /// A request or a response.
  struct Message {
    /// Nil for a response.
    var url: String?
    var headers: [Field]
    var body: Data

    var contentType: String? { HeaderFields(headers)["Content-Type"] }
  }

  private struct Secret {
    /// Whether a request had it before any response did.
    let isBroughtByApp: Bool
    /// A binary format counts its bytes, so there a stand-in must be as long as its secret.
    var keepsLength = false
    /// Whether a response gave it, not as a cookie, so that the app may put it into a URL.
    var isWholeInURL = false
    var standIn: String?
  }

  /// What stands for any value: in an old recording, or where a person has written it.
  static let placeholder = "REDACTED"

  private var finder: SecretFinder
  private var secrets: [[UInt8]: Secret] = [:]
  private var count = 0

  init(_ redaction: Redaction) { finder = SecretFinder(redaction) }

  /// The stand-ins whose secrets the app brought itself, and which may be others on replay.
  var standInsOfApp: [String] {
    secrets.values.filter(\.isBroughtByApp).compactMap(\.standIn).sorted()
  }

  mutating func learn(_ message: Message) {
    _ = rewrite(message) { redactor, secret, place in
      if redactor.secrets[secret] == nil {
        redactor.secrets[secret] = Secret(isBroughtByApp: message.url != nil)
      }
      if place != .cookie, message.url == nil { redactor.secrets[secret]?.isWholeInURL = true }
      if place == .binary { redactor.secrets[secret]?.keepsLength = true }
      // Words and small numbers are everywhere, and a cookie often holds one.
      let isWord = secret.allSatisfy(\.isLetter) || secret.allSatisfy(\.isDigit)
      if SecretRules.looksRandom(secret[...])
        || place != .cookie && secret.count >= (isWord ? 12 : 6)
      {
        redactor.finder.scanner.findCopies(of: secret)
      }
      return ""
    }
  }

  /// Call it after every message has been learned, since a binary one may come before its secret.
  mutating func learnCopies(in message: Message) { if message.body.isBinary { learn(message) } }

  mutating func rewrite(_ message: Message) -> Message {
    rewrite(message) { redactor, secret, _ in redactor.standIn(for: secret) }
  }

  /// The message with one word for all its secrets.
  mutating func erase(_ message: Message) -> Message {
    rewrite(message) { _, _, _ in Self.placeholder }
  }

  private enum Place { case text, cookie, binary }

  private mutating func rewrite(
    _ message: Message, with standIn: (inout Self, [UInt8], Place) -> String
  ) -> Message {
    var result = message
    let isSent = message.url != nil
    func replace(
      _ findings: [SecretFinder.Occurrence], in bytes: some Sequence<UInt8>, _ place: Place
    ) -> [UInt8] {
      SecretScanner.replacing(findings, in: Array(bytes)) { standIn(&self, $0.text, place) }
    }
    if let url = message.url {
      result.url = replace(findings(inURL: url), in: url.utf8, .text)[...].text
    }
    for (index, field) in message.headers.enumerated() {
      let place: Place = field.name.lowercased().hasSuffix("cookie") ? .cookie : .text
      let found = finder.findings(inHeader: field, isSent: isSent)
      result.headers[index].value = replace(found, in: field.value.utf8, place)[...].text
    }
    // Foundation's decoders read a property list's XML just as they read its binary form.
    let body =
      message.body.starts(with: "bplist".utf8)
      ? PropertyList.xml(from: message.body) ?? message.body : message.body
    let isBinary =
      body.isBinary && MultipartPart.parse(body, contentType: message.contentType).isEmpty
    let found = finder.findings(inBody: body, contentType: message.contentType, isSent: isSent)
      .compactMap { isBinary ? $0.inBinary : $0 }
    if !found.isEmpty { result.body = Data(replace(found, in: body, isBinary ? .binary : .text)) }
    return result
  }

  /// A secret that is too short to look for everywhere still counts where an app puts it in a URL.
  private mutating func findings(inURL url: String) -> [SecretFinder.Occurrence] {
    let found = finder.findings(inURL: url)
    let issued = Array(url.utf8)[RawURL(url).path.startIndex...].split(
      whereSeparator: "/?&=".utf8.contains
    )
    .filter { piece in
      secrets[Array(piece)]?.isWholeInURL == true
        && !found.contains { $0.range.overlaps(piece.indices) }
    }
    return (found + issued.map { .init(range: $0.indices, text: Array($0)) })
      .sorted { $0.range.lowerBound < $1.range.lowerBound }
  }

  /// It keeps the form that an app may parse: a number, a UUID or hex.
  private mutating func standIn(for secret: [UInt8]) -> String {
    if let known = secrets[secret]?.standIn { return known }
    count += 1
    func has(_ form: String) -> Bool {
      secret[...].text.range(of: "^(?:\(form))$", options: .regularExpression) != nil
    }
    var standIn = Self.placeholder + String(format: "%04d", count)
    if has(#"[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"#) {
      standIn = String(format: "dedac7ed-0000-4000-8000-%012d", count)
    } else if has(#"-?\d+(\.\d+)?([eE][-+]?\d+)?"#) {
      standIn = "\(990_000_000 + count)"
    } else if has(#"(?:[\da-fA-F]{32}){1,4}"#) {
      standIn = "dedac7ed" + String(format: "%0\(secret.count - 8)d", count)
    }
    if secrets[secret]?.keepsLength == true {
      standIn = standIn.padding(toLength: secret.count, withPad: "x", startingAt: 0)
    }
    secrets[secret, default: Secret(isBroughtByApp: false)].standIn = standIn
    return standIn
  }
}

extension Data {
  /// Text has no control characters, in any charset but UTF-16.
  fileprivate var isBinary: Bool { prefix(4096).contains { $0 < 0x20 && !$0.isWhitespace } }
}

extension SecretFinder.Occurrence {
  /// Without the byte before it that gives its length, which may look like a letter. Nil if it is too
  /// short to be told from chance.
  fileprivate var inBinary: Self? {
    guard range.count == text.count, text.count >= 12 else { return nil }
    return Int(text[0]) == text.count - 1
      ? Self(range: range.dropFirst(), text: Array(text.dropFirst())) : self
  }
}
