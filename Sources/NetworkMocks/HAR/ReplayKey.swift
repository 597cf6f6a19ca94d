import Foundation

/// What tells one entry of a recording from another. Entries with the same key are repeats.
struct ReplayKey: Hashable {
  private let method: HTTPMethod
  private var url: URLParts
  private let operations: GraphQLCall.Operations?
  /// The value of each header that is compared, or nil if the entry lacks it.
  private var headers: [String: String?] = [:]

  init(_ entry: HAREntry, of har: HARFile, matching: ReplayMatching) {
    method = HTTPMethod(entry.request.method)
    url = URLParts(entry.request.url)
    url.query.removeAll {
      matching.ignoresWholeQuery || matching.ignoredQueryItems.contains($0.name)
    }
    url.query.sort { ($0.name, $0.value) < ($1.name, $1.value) }
    operations = entry.requestBodies(in: har).first.flatMap(GraphQLCall.Operations.init)
    for name in matching.headers { headers[name] = .some(entry.request.headers[name]) }
    if let range = entry.range { headers["Range"] = range }
  }

  /// A key that asks for more is tried first, or the entry for any body would take its requests.
  var specificity: Int { headers.count + (operations == nil ? 0 : 1) }

  func pattern(forURL text: String, matching: ReplayMatching, redaction: Redaction) throws
    -> RequestPattern
  {
    var url = try URLPattern(recorded: text)
    let items = url.query.items.filter { !matching.ignoredQueryItems.contains($0.name) }
    url.query = FieldsPattern(matching.ignoresWholeQuery ? [] : items)
    (url.query.isExact, url.query.ignored) = (
      !matching.ignoresWholeQuery, matching.ignoredQueryItems
    )
    var matchers = headers.sorted { $0.key < $1.key }.map {
      RequestMatcher.header($0.key, recordedAs: $0.value, redaction: redaction)
    }
    switch operations {
    case .one(let name): matchers += [.graphQL(name), .notABatch]
    case .batch(let names): matchers.append(.graphQL(batch: names))
    case nil: break
    }
    return RequestPattern(method: method, url: url, matchers: matchers, isWebSocket: false)
  }
}

extension RequestMatcher {
  /// The answer to one operation is not the array that a batch needs.
  fileprivate static let notABatch = RequestMatcher {
    if case .array? = $0.json { Difference("The body is a batch.") } else { nil }
  }

  static func header(_ name: String, recordedAs value: String?, redaction: Redaction) -> Self {
    RequestMatcher { request in
      var redactor = Redactor(redaction)
      let actual = request.header(name)
      func redacted(_ text: String?) -> String? {
        text.map { redactor.header(Field(name: name, value: $0)).value }
      }
      // A value may have been redacted by fewer rules, so it gets today's too.
      let recorded = value?.contains(redaction.placeholder) == true ? redacted(value) : value
      if actual == value || redacted(actual) == recorded { return nil }
      guard value != nil else { return Difference("The header \(name.quoted) is not expected.") }
      return .field(
        "header \(name.quoted)", is: actual, expected: value,
        isSecret: Redaction.masking.covers(name))
    }
  }
}
