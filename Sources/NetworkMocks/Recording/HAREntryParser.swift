import Foundation

/// Reads one entry of a HAR file, and knows which field it is in when that fails.
struct HAREntryParser {
  private var path: [String] = []
  private var entry = HAREntry()
  private var status: Double?
  private var encoding: String?
  private var isRequestBase64 = false
  private var redirectURL = ""
  private var parameters: [Field] = []
  private var totalTime = 0.0
  private var timings: [String: Double] = [:]

  var field: String? { path.isEmpty ? nil : path.joined(separator: ".") }

  mutating func parse(_ reader: inout JSONReader) throws -> HAREntry {
    try members(&reader)
    try validateRequest()
    guard entry.isReplayable else { return entry }
    try finishResponse()
    finishTimings()
    return entry
  }

  private mutating func members(_ reader: inout JSONReader) throws {
    try reader.object { reader, key in
      path.append(key)
      if !reader.takeNull() { try member(&reader) }
      path.removeLast()
    }
  }

  private mutating func member(_ reader: inout JSONReader) throws {
    switch (path.count > 1 ? path[path.count - 2] : "", path[path.count - 1]) {
    case ("", "request"), ("", "response"), ("", "timings"), ("request", "postData"),
      ("response", "content"):
      try members(&reader)
    case ("request", "method"): entry.method = try reader.string()
    case ("request", "url"): entry.url = try reader.string().trimmingWhitespace
    case ("postData", "text"): entry.requestBody = try reader.stringData()
    case ("postData", "encoding"): isRequestBase64 = try reader.string() == "base64"
    case ("postData", "mimeType"): entry.requestType = try reader.string()
    case ("postData", "params"): parameters = try Self.fields(&reader)
    case ("response", "status"): status = try Self.number(&reader)
    case ("response", "headers"): try addHeaders(Self.fields(&reader))
    case ("response", "redirectURL"): redirectURL = try reader.string()
    case ("response", "_error"), ("", "_error"): entry.errorText = try reader.value().description
    case ("content", "text"): entry.body = try reader.stringData()
    case ("content", "encoding"): encoding = try reader.string().lowercased()
    case ("content", "mimeType"): entry.mimeType = try reader.string()
    case ("", "time"): totalTime = try Self.number(&reader)
    // The time for TLS is left out, because `connect` includes it.
    case ("timings", let name)
    where ["blocked", "dns", "connect", "send", "wait", "receive"].contains(name):
      timings[name] = max(try Self.number(&reader), 0)
    default: try reader.skip()
    }
  }

  private mutating func addHeaders(_ fields: [Field]) throws {
    // HTTP/2 puts the status among the headers, as ":status".
    for field in fields where !field.name.isEmpty && !field.name.hasPrefix(":") {
      // Firefox joins the repeats of these with line breaks, since their values hold commas.
      let isList = ["Set-Cookie", "WWW-Authenticate", "Proxy-Authenticate"]
        .contains(where: field.name.equalsIgnoringCase)
      let values =
        isList
        ? field.value.utf8Bytes.split(whereSeparator: \.isLineBreak).map(\.text) : [field.value]
      for value in values {
        try HeaderFields.validate(field.name, value)
        entry.headers.append(field.name, value)
      }
    }
  }

  private mutating func validateRequest() throws {
    path = ["request", "url"]
    guard !entry.url.isEmpty else { throw Misuse("It is missing.") }
    let scheme = entry.url.utf8Bytes.prefix(64).cut(at: ":")
    guard scheme.after != nil || entry.method == "CONNECT" else {
      throw Misuse("It is not an absolute URL.")
    }
    path = ["request", "method"]
    guard entry.method.isHTTPToken else {
      throw Misuse(
        entry.method.isEmpty ? "It is missing." : "\(entry.method.quoted) is not a method.")
    }
    path = ["request", "url"]
    if entry.isReplayable, (try? URLPattern(recorded: entry.url)) == nil {
      throw Misuse("It is not a valid URL.")
    }
    if isRequestBase64 { entry.requestBody = Data(base64Encoded: entry.requestBody) ?? Data() }
    if entry.requestBody.isEmpty, !parameters.isEmpty {
      entry.requestBody = Data(
        parameters.map { "\($0.name)=\($0.value)" }.joined(separator: "&").utf8)
    }
  }

  private mutating func finishResponse() throws {
    path = ["response", "status"]
    guard let status else { throw Misuse("It is missing.") }
    guard let code = Int(exactly: status), (-1...0).contains(code) || (100...999).contains(code)
    else {
      throw Misuse("It must be a status code, or 0 for a request that failed.")
    }
    entry.status = code
    if !redirectURL.isEmpty, ResponsePlan.isRedirect(code), entry.headers["Location"] == nil {
      path = ["response", "redirectURL"]
      try addHeaders([Field(name: "Location", value: redirectURL)])
    }
    path = ["response", "content", "mimeType"]
    try HeaderFields.validate("Content-Type", entry.mimeType ?? "")
    if entry.mimeType == "" || entry.mimeType == "x-unknown" { entry.mimeType = nil }
    try decodeBody()
  }

  private mutating func decodeBody() throws {
    path = ["response", "content", "text"]
    switch encoding {
    case "base64":
      guard let data = Data(base64Encoded: entry.body) ?? Data(lenientBase64: entry.body) else {
        throw Misuse("It is not valid base64.")
      }
      entry.body = data
    case nil, "", "utf-8", "utf8", "identity":
      // HAR stores text as Unicode, and the client will read it in the charset of the header.
      let charset = entry.headers["Content-Type"]?.headerParameter("charset")?.lowercased()
      guard let encoding = charset.flatMap({ Self.charsets[$0] }) else { return }
      entry.body = entry.body.converted(from: .utf8, to: encoding) ?? entry.body
    case let other?:
      path = ["response", "content", "encoding"]
      throw Misuse("\(other.quoted) is not an encoding that HAR knows. Only \"base64\" is.")
    }
  }

  private mutating func finishTimings() {
    func duration(_ milliseconds: Double) -> Duration {
      .microseconds(Int64(min(max(milliseconds, 0), 86_400_000) * 1000 + 0.5))
    }
    let receive = timings.removeValue(forKey: "receive") ?? 0
    let wait = timings.values.sorted().reduce(0, +)
    entry.wait = duration(wait + receive > 0 ? wait : totalTime)
    entry.receive = duration(receive)
  }

  /// Reads a list of `{"name": …, "value": …}`.
  private static func fields(_ reader: inout JSONReader) throws -> [Field] {
    var fields: [Field] = []
    try reader.array { reader, _ in
      var field = Field(name: "", value: "")
      try reader.object { reader, key in
        if reader.takeNull() { return }
        switch key {
        case "name": field.name = try reader.string()
        case "value":
          field.value =
            try reader.isAt("\"") ? reader.string() : reader.number(expecting: "a string")
        default: try reader.skip()
        }
      }
      fields.append(field)
    }
    return fields
  }

  /// Some exporters put numbers in quotes.
  private static func number(_ reader: inout JSONReader) throws -> Double {
    let text = try reader.isAt("\"") ? reader.string() : reader.number()
    guard let number = Double(text), number.isFinite else { throw Misuse("It is not a number.") }
    return number
  }

  private static let charsets: [String: String.Encoding] = [
    "iso-8859-1": .isoLatin1, "latin1": .isoLatin1, "iso-8859-2": .isoLatin2,
    "windows-1250": .windowsCP1250, "windows-1251": .windowsCP1251, "windows-1252": .windowsCP1252,
    "shift_jis": .shiftJIS, "euc-jp": .japaneseEUC, "utf-16": .utf16,
    "utf-16le": .utf16LittleEndian, "utf-16be": .utf16BigEndian,
  ]
}

extension String {
  fileprivate var trimmingWhitespace: String {
    guard utf8.first?.isWhitespace == true || utf8.last?.isWhitespace == true else { return self }
    return trimmingCharacters(in: .whitespacesAndNewlines)
  }
}

extension Data {
  /// Decodes base64 that is wrapped, unpadded or URL-safe.
  fileprivate init?(lenientBase64 text: Data) {
    var digits = text.filter { !$0.isWhitespace }
    for (safe, standard) in zip("-_".utf8, "+/".utf8) {
      for index in digits.indices where digits[index] == safe { digits[index] = standard }
    }
    while digits.count % 4 > 1 { digits.append(UInt8(ascii: "=")) }
    self.init(base64Encoded: digits)
  }
}
