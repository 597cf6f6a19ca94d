import Foundation

/// Gives each secret of a recording one stand-in, wherever it stands.
///
/// It first learns all the messages, in the order in which they were sent, and then rewrites them,
/// in the order of the file. Stand-ins are numbered as they are first written, so they tell nothing of
/// their secrets, and are the same when the test is recorded again.
struct Redactor {
  private typealias Occurrence = SecretScanner.Occurrence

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

  /// What the test has yet to answer for. Nothing may be written until it has.
  private(set) var doubts = Doubts()
  private var finder: SecretFinder
  private var secrets: [[UInt8]: Secret] = [:]
  private var placesOfSecrets = 0
  private var count = 0

  /// - Parameter messages: Each request followed by its response, in the order of sending.
  init(_ redaction: Redaction, learning messages: [Message]) {
    self.init(redaction)
    learn(messages)
    guard !doubts.names.isEmpty else { return }
    // The line to paste must not let a secret through that has the name of a doubtful value.
    var trial = Redactor(redaction.answering(doubts.names, .kept))
    trial.learn(messages)
    if trial.placesOfSecrets < placesOfSecrets { doubts.narrowNames() }
  }

  init(_ redaction: Redaction) { finder = SecretFinder(redaction) }

  private mutating func learn(_ messages: [Message]) {
    // A value may prove to be a secret only after the response that issued it, when the app sends it.
    for message in messages {
      _ = rewrite(message) { redactor, finding, place in
        if finding.question == nil {
          redactor.finder.scanner.known.add(finding, isCookie: place == .cookie)
        }
        return nil
      }
    }
    var url = ""
    for message in messages {
      url = message.url ?? url
      _ = rewrite(message) { redactor, finding, place in
        redactor.note(finding, in: place, isSent: message.url != nil, url: url)
        return nil
      }
    }
  }

  /// The stand-ins whose secrets the app brought itself, and which may be others on replay.
  var standInsOfApp: [String] {
    secrets.values.filter(\.isBroughtByApp).compactMap(\.standIn).sorted()
  }

  mutating func rewrite(_ message: Message) -> Message {
    rewrite(message) { redactor, finding, _ in
      finding.question == nil ? redactor.standIn(for: finding.text) : nil
    }
  }

  /// The message with one word for all its secrets, and for what is doubtful because of its name.
  mutating func erase(_ message: Message) -> Message {
    rewrite(message) { _, finding, _ in
      finding.question == nil || finding.meaning > .plain ? Self.placeholder : nil
    }
  }

  private enum Place { case url, header, cookie, body, binary }

  private mutating func note(_ finding: Occurrence, in place: Place, isSent: Bool, url: String) {
    guard let question = finding.question else {
      var secret = secrets[finding.text] ?? Secret(isBroughtByApp: isSent)
      if place != .cookie, !isSent { secret.isWholeInURL = true }
      if place == .binary { secret.keepsLength = true }
      secrets[finding.text] = secret
      placesOfSecrets += 1
      return
    }
    doubts.add(finding.text, named: question) { [finder] in
      var finder = finder
      let part = place == .url ? "the URL" : place == .header ? "a header" : "the body"
      let masked = SecretScanner.replacing(finder.findings(inURL: url), in: Array(url.utf8)) { _ in
        "***"
      }
      return
        "\(part) of the \(isSent ? "request to" : "response from") \(masked[...].cut(at: "?").before.text)"
    }
  }

  /// Replaces each finding for which `standIn` returns a text.
  private mutating func rewrite(
    _ message: Message, with standIn: (inout Self, Occurrence, Place) -> String?
  ) -> Message {
    var result = message
    let isSent = message.url != nil
    func replace(_ findings: [Occurrence], in bytes: some Sequence<UInt8>, _ place: Place)
      -> [UInt8]
    {
      SecretScanner.replacing(findings, in: Array(bytes)) { standIn(&self, $0, place) }
    }
    if let url = message.url {
      result.url = replace(findings(inURL: url), in: url.utf8, .url)[...].text
    }
    for (index, field) in message.headers.enumerated() {
      let place: Place = field.name.lowercased().hasSuffix("cookie") ? .cookie : .header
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
    if !found.isEmpty, case let new = Data(replace(found, in: body, isBinary ? .binary : .body)),
      new != body
    {
      result.body = new
    }
    return result
  }

  /// A secret that is too short to look for everywhere still counts where an app puts it in a URL.
  private mutating func findings(inURL url: String) -> [Occurrence] {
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
    let looks = ValueTraits(secret[...])
    var standIn = Self.placeholder + String(format: "%04d", count)
    if looks.isUUID {
      standIn = String(format: "dedac7ed-0000-4000-8000-%012d", count)
    } else if looks.has(#"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"#) {
      standIn = "\(990_000_000 + count)"
    } else if looks.has(#"^(?:[\da-fA-F]{32}){1,4}$"#) {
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

extension SecretScanner.Occurrence {
  /// Without the byte before it that gives its length, which may look like a letter. Nil if it is too
  /// short to be told from chance.
  fileprivate var inBinary: Self? {
    guard range.count == text.count, text.count >= 12 else { return nil }
    guard Int(text[0]) == text.count - 1 else { return self }
    var shorter = self
    (shorter.range, shorter.text) = (range.dropFirst(), Array(text.dropFirst()))
    return shorter
  }
}
