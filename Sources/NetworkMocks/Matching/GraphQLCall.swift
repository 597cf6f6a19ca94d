import Foundation

/// The GraphQL operation in a request. See https://graphql.org/learn/serving-over-http/.
struct GraphQLCall {
  let operation: String?
  let variables: JSON

  init(_ request: ReceivedRequest) {
    self.init(body: request.json, query: request.url.query)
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

  /// The operation in a recorded body. Large bodies are uploads, and are not parsed.
  static func operation(inBody body: Data) -> String? {
    guard body.count < 1 << 20, body.first == UInt8(ascii: "{"),
      let json = try? JSON(parsing: body),
      json["query"]?.string?.contains("{") == true || json["operationName"] != nil
    else { return nil }
    return GraphQLCall(body: json, query: []).operation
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
