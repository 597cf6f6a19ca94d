import Foundation

/// Writes real exchanges as HAR 1.2.
enum HARWriter {
  /// One real exchange.
  struct Entry {
    let record: Recorder.Record
    let status: Int
    var request: Redactor.Message
    var response: Redactor.Message
  }

  static func write(_ entries: [Entry], to file: URL, redaction: Redaction) throws {
    let data = try document(entries, for: file, redaction: redaction)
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

  /// The exchanges that are to be written, in the order in which they were sent.
  static func entries(of records: [Recorder.Record], for file: URL) throws -> [Entry] {
    let entries = try records.compactMap { try entry($0, for: file) }
    guard !entries.isEmpty else {
      throw HARError(file, "Nothing was recorded, because no request went to a named host.")
    }
    return entries
  }

  /// Returns a redactor that knows the secrets of these entries.
  ///
  /// - Throws: `HARError` if the test has yet to say of some values whether they are secrets.
  static func redactor(for entries: [Entry], in file: URL, _ redaction: Redaction) throws
    -> Redactor
  {
    let redactor = Redactor(redaction, learning: entries.flatMap { [$0.request, $0.response] })
    if let question = redactor.doubts.question { throw HARError(file, question) }
    return redactor
  }

  static func document(_ entries: [Entry], for file: URL, redaction: Redaction) throws -> Data {
    var redactor = try redactor(for: entries, in: file, redaction)
    // The sort is stable, so the repeats of a request stay in the order in which they replay.
    let sorted = entries.enumerated().map { order, entry in
      let url = redactor.erase(.init(url: entry.request.url, headers: [], body: Data())).url ?? ""
      let operation = GraphQLCall.Operations(inBody: entry.request.body)?.names.joined() ?? ""
      return (key: "\(url) \(entry.record.request.method) \(operation)", order: order, entry: entry)
    }.sorted { $0.key < $1.key }
    let written = sorted.map { _, order, entry in
      var entry = entry
      (entry.request, entry.response) = (
        redactor.rewrite(entry.request), redactor.rewrite(entry.response)
      )
      return json(entry, order: order)
    }
    let log: [String: Any] = [
      "version": "1.2", "creator": ["name": HARFile.ownCreator, "version": "2"], "entries": written,
      "_standInsOfApp": redactor.standInsOfApp,
    ]
    return try JSON.encode(JSONLiteral(["log": log]), with: .sorting(.prettyPrinted))
      + Data("\n".utf8)
  }

  /// Nil for a request that the client cancelled.
  private static func entry(_ record: Recorder.Record, for file: URL) throws -> Entry? {
    let request = record.request.urlRequest
    switch record.outcome {
    case .success(let (response, data)):
      var url = RawURL(record.request.urlText)
      url.fragment = nil
      return Entry(
        record: record, status: response.statusCode,
        request: .init(
          url: url.text, headers: Field.list(request.allHTTPHeaderFields ?? [:]),
          body: record.request.body),
        response: .init(headers: HeaderFields(of: response).fields, body: data))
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

  private static func json(_ entry: Entry, order: Int) -> [String: Any] {
    func list(_ fields: [Field]) -> [[String: String]] {
      fields.map { ["name": $0.name, "value": $0.value] }
    }
    func common(_ message: Redactor.Message) -> [String: Any] {
      [
        "httpVersion": "HTTP/1.1", "headers": list(message.headers), "cookies": list([]),
        "headersSize": -1, "bodySize": -1,
      ]
    }
    var request = common(entry.request)
    request["method"] = entry.record.request.method.description
    request["url"] = entry.request.url ?? ""
    request["queryString"] = list(URLParts(entry.request.url ?? "").query)
    if !entry.request.body.isEmpty {
      // HAR gives a request's body no encoding, and a custom field starts with an underscore.
      request["postData"] = content(of: entry.request, encodingKey: "_encoding")
        .filter { $0.key != "size" }
    }
    var response = common(entry.response)
    response["status"] = entry.status
    response["statusText"] = ""
    response["redirectURL"] = HeaderFields(entry.response.headers)["Location"] ?? ""
    response["content"] = content(of: entry.response, encodingKey: "encoding")
    let time = entry.record.duration.nanoseconds / 1_000_000
    // Only an event stream is replayed in pieces. For the rest, a second time would only add noise.
    let firstByte =
      ServerSentEvent.isStream(entry.response.contentType) ? entry.record.timeToFirstByte : nil
    let wait = firstByte.map { $0.nanoseconds / 1_000_000 } ?? time
    return [
      "startedDateTime": entry.record.date.formatted(.iso8601), "time": time, "request": request,
      "response": response, "cache": [String: Any](),
      "timings": ["send": 0, "wait": wait, "receive": time - wait],
      // Dates cannot tell it, since a timeline's stands still.
      "_order": order,
    ]
  }

  private static func content(of message: Redactor.Message, encodingKey: String)
    -> [String: Any]
  {
    let text = String(decoding: message.body, as: UTF8.self)
    let charset = message.contentType?.headerParameter("charset")?.lowercased() ?? "utf-8"
    // A reader converts text to the charset of the header, so only UTF-8 can be stored as text.
    let isText =
      text.utf8.elementsEqual(message.body)
      && (charset == "utf-8" || !charset.hasPrefix("utf-") && text.utf8.allSatisfy { $0 < 0x80 })
    let body = message.body
    var content: [String: Any] = ["mimeType": message.contentType ?? "", "size": body.count]
    content["text"] = isText ? String(decoding: body, as: UTF8.self) : body.base64EncodedString()
    if !isText { content[encodingKey] = "base64" }
    return content
  }
}
