import Foundation

/// The GraphQL operation in a request. See https://graphql.org/learn/serving-over-http/.
struct GraphQLCall {
  let operation: String?
  let variables: JSON

  /// The request's one call, or those of its batch.
  static func all(in request: ReceivedRequest) -> [GraphQLCall] {
    guard case .array(let batch)? = request.json else {
      return [GraphQLCall(body: request.json, query: request.url.query)]
    }
    return batch.map { GraphQLCall(body: $0, query: []) }
  }

  init(body: JSON?, query: [Field]) {
    func text(_ name: String) -> String? {
      body?[name]?.string ?? query.first { $0.name == name }?.value
    }
    let name = text("operationName").flatMap { $0.isEmpty ? nil : $0 }
    operation = name ?? text("query").flatMap(Self.firstOperation)
    let given =
      text("variables").flatMap { try? JSON(parsing: Data($0.utf8)) } ?? body?["variables"]
    variables = given.flatMap { $0 == .null ? nil : $0 } ?? .object([:])
  }

  /// What a recorded body asks for.
  enum Operations: Hashable {
    case one(String)
    case batch([String])

    /// Nil if the body is not GraphQL. Large bodies are uploads, and are not parsed.
    init?(inBody body: Data) {
      guard body.count < 1 << 20, let json = try? JSON(parsing: body) else { return nil }
      if case .array(let batch) = json, batch.contains(where: { Self.name(in: $0) != nil }) {
        self = .batch(batch.map { Self.name(in: $0) ?? "" })
      } else if let name = Self.name(in: json) {
        self = .one(name)
      } else {
        return nil
      }
    }

    var names: [String] {
      switch self {
      case .one(let name): [name]
      case .batch(let names): names
      }
    }

    private static func name(in json: JSON) -> String? {
      json["query"]?.string?.contains("{") == true || json["operationName"] != nil
        ? GraphQLCall(body: json, query: []).operation : nil
    }
  }

  /// The word after the first `query`, `mutation` or `subscription` that is outside all brackets.
  private static func firstOperation(in document: String) -> String? {
    var rest = document.utf8Bytes
    var (depth, isAfterKeyword) = (0, false)
    while let byte = rest.first {
      let word = rest.prefix { $0.isLetter || $0.isDigit || $0 == UInt8(ascii: "_") }
      rest = rest.dropFirst(max(word.count, 1))
      if byte == UInt8(ascii: "#") {
        rest = rest.drop { !$0.isLineBreak }
      } else if !word.isEmpty {
        if isAfterKeyword { return word.text }
        isAfterKeyword = depth == 0 && ["query", "mutation", "subscription"].contains(word.text)
      } else if !byte.isWhitespace {
        if isAfterKeyword { return nil }
        depth += "{(".utf8.contains(byte) ? 1 : "})".utf8.contains(byte) ? -1 : 0
      }
    }
    return nil
  }
}
