import Foundation

extension RequestMatcher {
  /// Requires a JSON body with these keys and values, in any order and spacing.
  ///
  /// Objects at any depth may have other keys unless `exact`. Arrays match element by element.
  public static func json(_ object: [String: Any?], exact: Bool = false) -> RequestMatcher {
    checked { matching(try JSON(encoding: JSONLiteral(object)), exact: exact) }
  }

  /// Requires a JSON body that is this array. Its objects may have other keys unless `exact`.
  public static func json(_ array: [Any?], exact: Bool = false) -> RequestMatcher {
    checked { matching(try JSON(encoding: JSONLiteral(array)), exact: exact) }
  }

  /// Requires a JSON body that holds what the value encodes to, and nothing more if `exact`.
  public static func json(
    _ value: some Encodable, encoder: JSONEncoder? = nil, exact: Bool = false
  ) -> RequestMatcher {
    checked { matching(try JSON(encoding: value, with: encoder), exact: exact) }
  }

  /// Requires fields in a URL-encoded or multipart form. Others are allowed unless `exact`.
  public static func form(_ fields: [String: String], exact: Bool = false) -> RequestMatcher {
    let pattern = FieldsPattern(fields, isExact: exact)
    return onBody { pattern.difference(from: $0.urlRequest.formFields, noun: "form field") }
  }

  /// Requires a part in a multipart body. What you leave out may be anything.
  public static func multipart(
    _ name: String, filename: String? = nil, contentType: String? = nil, data: Data? = nil
  ) -> RequestMatcher {
    onBody { request in
      let differences = request.urlRequest.multipartParts.filter { $0.name == name }.map {
        part -> Difference? in
        let subject = "of the part \(name.quoted)"
        if let filename, filename != part.filename {
          return .field(
            "file name \(subject)", is: part.filename, expected: filename)
        }
        if let contentType, contentType != part.contentType {
          return .field(
            "type \(subject)", is: part.contentType, expected: contentType)
        }
        return data.flatMap { difference(of: part.data, from: $0, in: "content \(subject)") }
      }
      if differences.contains(where: { $0 == nil }) { return nil }
      return differences.first ?? Difference("The body has no part named \(name.quoted).")
    }
  }

  /// Requires a body of exactly these bytes, as it was sent or once it is decompressed.
  public static func body(_ data: Data) -> RequestMatcher {
    var matcher = onBody {
      $0.urlRequest.httpBody == data ? nil : difference(of: $0.body, from: data, in: "body")
    }
    matcher.needsDecodedBody = false
    return matcher
  }

  /// Requires a GraphQL operation by name, sent as JSON or in the query, with at least `variables`.
  ///
  /// Without an `operationName`, the request's name is that of the document's first operation.
  /// A batch matches if one of its operations does.
  public static func graphQL(_ operation: String, variables: [String: Any?] = [:]) -> RequestMatcher
  {
    checked {
      let expected = try JSON(encoding: JSONLiteral(variables))
      return onBody { request in
        let calls = GraphQLCall.all(in: request)
        let differences = calls.filter { $0.operation == operation }
          .map { expected.difference(from: $0.variables, exact: false) }
        if differences.contains(nil) { return nil }
        return differences.first?.map { Difference("In the GraphQL variables, \($0)") }
          ?? difference(of: calls, from: [operation])
      }
    }
  }

  /// Requires a batch of exactly these GraphQL operations, in this order.
  ///
  /// The response to a batch is an array in the same order.
  public static func graphQL(batch operations: [String]) -> RequestMatcher {
    onBody { request in
      guard case .array? = request.json else { return Difference("The body is not a batch.") }
      let calls = GraphQLCall.all(in: request)
      return calls.map { $0.operation ?? "" } == operations
        ? nil : difference(of: calls, from: operations)
    }
  }

  private static func difference(of calls: [GraphQLCall], from operations: [String]) -> Difference {
    let names = calls.compactMap(\.operation)
    return .field(
      "GraphQL \(calls.count > 1 ? "batch" : "operation")",
      is: names.isEmpty ? nil : names.joined(separator: ", "),
      expected: operations.joined(separator: ", "))
  }

  /// A matcher that blames the body's coding for a miss, if that could not be undone.
  private static func onBody(_ difference: @escaping @Sendable (ReceivedRequest) -> Difference?)
    -> RequestMatcher
  {
    var matcher = RequestMatcher { request in
      difference(request).map { request.codingProblem.map { Difference($0) } ?? $0 }
    }
    matcher.needsDecodedBody = true
    return matcher
  }

  private static func matching(_ expected: JSON, exact: Bool) -> RequestMatcher {
    onBody { request in
      guard let actual = request.json else { return Difference("The body is not JSON.") }
      return expected.difference(from: actual, exact: exact)
        .map { Difference("In the JSON body, \($0)") }
    }
  }

  private static func difference(of actual: Data, from expected: Data, in noun: String)
    -> Difference?
  {
    guard actual != expected else { return nil }
    let offset = zip(actual, expected).prefix { $0 == $1 }.count
    return Difference(
      "The \(noun) has \(Wording.count(actual.count, "byte")) and differs from offset \(offset).",
      expected: Wording.count(expected.count, "byte"))
  }
}
