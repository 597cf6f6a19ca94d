import Foundation

/// Writes real exchanges as HAR 1.2.
enum HARWriter {
  /// One exchange, with the credentials that have a name already taken out.
  private struct Entry {
    let record: Recorder.Record
    let status: Int
    let url: String
    let request: Message
    let response: Message
  }

  private struct Message {
    let headers: [Field]
    let body: Data
    let contentType: String

    init(_ fields: [Field], _ data: Data, redactor: inout Redactor) {
      let type = HeaderFields(fields)["Content-Type"]
      contentType = type ?? ""
      headers = fields.map { redactor.header($0) }
      body = redactor.body(data, contentType: type)
    }
  }

  static func write(_ records: [Recorder.Record], to file: URL, redaction: Redaction) throws {
    let data = try document(records, for: file, redaction: redaction)
    // A file that would not load must not replace one that does.
    _ = try HARFile(data, from: file)
    do {
      try FileManager.default.createDirectory(
        at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
      try data.write(to: file, options: .atomic)
    } catch {
      throw HARError(file, "It cannot be written. \(error.localizedDescription)")
    }
  }

  static func document(_ records: [Recorder.Record], for file: URL, redaction: Redaction) throws
    -> Data
  {
    var redactor = Redactor(redaction)
    let entries = try records.compactMap { try entry($0, for: file, redactor: &redactor) }
    guard !entries.isEmpty else {
      throw HARError(file, "Nothing was recorded, because no request went to a named host.")
    }
    let clean = CopyRemover(redactor).clean
    // The sort is stable, so the repeats of a request stay in the order in which they replay.
    let sorted = entries.enumerated().map { order, entry in
      let request = entry.record.request
      let operation = GraphQLCall.Operations(inBody: entry.request.body)?.names.joined() ?? ""
      return (key: "\(clean(entry.url)) \(request.method) \(operation)", order: order, entry: entry)
    }.sorted { $0.key < $1.key }
    let log: [String: Any] = [
      "version": "1.2", "creator": ["name": HARFile.ownCreator, "version": "1"],
      "entries": sorted.map { json($0.entry, order: $0.order, clean) },
    ]
    return try JSON.encode(JSONLiteral(["log": log]), with: .sorting(.prettyPrinted))
      + Data("\n".utf8)
  }

  /// Nil for a request that the client cancelled.
  private static func entry(_ record: Recorder.Record, for file: URL, redactor: inout Redactor)
    throws -> Entry?
  {
    let request = record.request.urlRequest
    switch record.outcome {
    case .success(let (response, data)):
      var url = RawURL(redactor.url(record.request.urlText))
      url.fragment = nil
      return Entry(
        record: record, status: response.statusCode, url: url.text,
        request: Message(
          Field.list(request.allHTTPHeaderFields ?? [:]), record.request.body,
          redactor: &redactor),
        response: Message(
          HeaderFields(of: response).fields.flatMap(separateCookies), data, redactor: &redactor))
    case .failure(let error as URLError) where error.code == .cancelled: return nil
    case .failure(let error):
      throw HARError(
        file,
        "It was not written, because \(record.request.summary) failed: \(ErrorNames.name(of: error))."
      )
    case nil:
      throw HARError(file, "It was not written, because \(record.request.summary) never finished.")
    }
  }

  /// Foundation joins `Set-Cookie` headers with commas, which also occur in their dates.
  private static func separateCookies(_ field: Field) -> [Field] {
    guard field.name.equalsIgnoringCase("Set-Cookie") else { return [field] }
    var values: [String] = []
    for piece in field.value.components(separatedBy: ",") {
      let (name, value) = piece.utf8Bytes.drop(while: \.isWhitespace).cut(at: "=")
      if let last = values.last, value == nil || !name.text.isHTTPToken {
        values[values.count - 1] = last + "," + piece
      } else {
        values.append(piece.trimmingCharacters(in: .whitespaces))
      }
    }
    return values.map { Field(name: field.name, value: $0) }
  }

  private static func json(_ entry: Entry, order: Int, _ clean: (String) -> String) -> [String: Any]
  {
    func list(_ fields: [Field]) -> [[String: String]] {
      fields.map { ["name": $0.name, "value": clean($0.value)] }
    }
    func common(_ message: Message) -> [String: Any] {
      [
        "httpVersion": "HTTP/1.1", "headers": list(message.headers), "cookies": list([]),
        "headersSize": -1, "bodySize": -1,
      ]
    }
    var request = common(entry.request)
    request["method"] = entry.record.request.method.description
    request["url"] = clean(entry.url)
    request["queryString"] = list(URLParts(clean(entry.url)).query)
    if !entry.request.body.isEmpty {
      // HAR gives a request's body no encoding, and a custom field starts with an underscore.
      request["postData"] = content(of: entry.request, encodingKey: "_encoding", clean)
        .filter { $0.key != "size" }
    }
    var response = common(entry.response)
    response["status"] = entry.status
    response["statusText"] = ""
    response["redirectURL"] = clean(HeaderFields(entry.response.headers)["Location"] ?? "")
    response["content"] = content(of: entry.response, encodingKey: "encoding", clean)
    let time = entry.record.duration.nanoseconds / 1_000_000
    return [
      "startedDateTime": entry.record.date.formatted(.iso8601), "time": time, "request": request,
      "response": response, "cache": [String: Any](),
      "timings": ["send": 0, "wait": time, "receive": 0],
      // Dates cannot tell it, since a timeline's stands still.
      "_order": order,
    ]
  }

  private static func content(of message: Message, encodingKey: String, _ clean: (String) -> String)
    -> [String: Any]
  {
    let text = String(decoding: message.body, as: UTF8.self)
    let charset = message.contentType.headerParameter("charset")?.lowercased() ?? "utf-8"
    // A reader converts text to the charset of the header, so only UTF-8 can be stored as text.
    let isText =
      text.utf8.elementsEqual(message.body)
      && (charset == "utf-8" || !charset.hasPrefix("utf-") && text.utf8.allSatisfy { $0 < 0x80 })
    let body = isText ? Data(clean(text).utf8) : message.body
    var content: [String: Any] = ["mimeType": message.contentType, "size": body.count]
    content["text"] = isText ? String(decoding: body, as: UTF8.self) : body.base64EncodedString()
    if !isText { content[encodingKey] = "base64" }
    return content
  }
}
