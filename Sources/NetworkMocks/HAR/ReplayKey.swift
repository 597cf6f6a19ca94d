import Foundation

/// What tells one entry of a recording from another. Entries with the same key are repeats.
struct ReplayKey: Hashable {
  private let method: HTTPMethod
  private var url: URLParts
  private let operations: GraphQLCall.Operations?
  /// The value of each header that is compared, or nil if the entry lacks it.
  private var headers: [String: String?] = [:]
  private var openCount = 0

  init(_ entry: HAREntry, of har: HARFile, matching: ReplayMatching) {
    method = HTTPMethod(entry.request.method)
    operations = entry.requestBodies(in: har).first.flatMap(GraphQLCall.Operations.init)
    url = URLParts(entry.request.url)
    url.segments = url.segments.map { opened($0, in: har) }
    url.query = url.query.filter { matching.compares(queryItem: $0.name) }
      .map { Field(name: $0.name, value: opened($0.value, in: har)) }
      .sorted { ($0.name, $0.value) < ($1.name, $1.value) }
    for name in matching.headers {
      headers[name] = .some(entry.request.headers[name].map { opened($0, in: har) })
    }
    if let range = entry.range { headers["Range"] = range }
  }

  /// Whether the request may have other secrets than the entry.
  var isOpen: Bool { openCount > 0 }

  /// A key that asks for more is tried first, or a looser one would take its requests.
  var specificity: Int { (headers.count + (operations == nil ? 0 : 1)) * 1000 - openCount }

  private mutating func opened(_ value: String, in har: HARFile) -> String {
    guard let open = OpenValue(value, in: har) else { return value }
    openCount += 1
    return open.pattern
  }

  func pattern(forURL text: String, matching: ReplayMatching) throws -> RequestPattern {
    var pattern = try URLPattern(recorded: text)
    pattern.path = PathPattern(segments: url.segments.map { .text(Self.glob($0)) })
    pattern.query = FieldsPattern(
      url.query.map { .init(name: $0.name, value: Self.glob($0.value)) },
      isExact: !matching.ignoresWholeQuery)
    pattern.query.ignored = matching.ignoredQueryItems
    var matchers = headers.sorted { $0.key < $1.key }.map {
      RequestMatcher.header($0.key, recordedAs: $0.value)
    }
    switch operations {
    case .one(let name): matchers += [.graphQL(name), .notABatch]
    case .batch(let names): matchers.append(.graphQL(batch: names))
    case nil: break
    }
    return RequestPattern(method: method, url: pattern, matchers: matchers, isWebSocket: false)
  }

  fileprivate static func glob(_ value: String) -> Glob {
    // A stand-in begins with the placeholder too.
    let marked =
      value.contains(Redactor.placeholder)
      ? value.replacingOccurrences(
        of: Redactor.placeholder + #"(?!\d{4})"#, with: "\0", options: .regularExpression) : value
    return Glob(pieces: marked.components(separatedBy: "\0"))
  }
}

extension RequestMatcher {
  /// The answer to one operation is not the array that a batch needs.
  fileprivate static let notABatch = RequestMatcher {
    if case .array? = $0.json { Difference("The body is a batch.") } else { nil }
  }

  static func header(_ name: String, recordedAs value: String?) -> Self {
    let pattern = value.map(ReplayKey.glob)
    return RequestMatcher { request in
      let actual = request.header(name)
      if actual == value || actual.map({ pattern?.matches($0) }) == true { return nil }
      guard value != nil else { return Difference("The header \(name.quoted) is not expected.") }
      return .field(
        "header \(name.quoted)", is: actual, expected: value
      ) { $0.hasSecret(asHeader: name) }
    }
  }
}
