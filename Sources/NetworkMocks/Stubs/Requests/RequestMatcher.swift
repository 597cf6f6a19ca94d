import Foundation

/// A condition on a request, beyond its method and URL pattern.
///
/// Pass matchers to a stub's `matching(_:)` or to a network's checks. One that is not valid, such
/// as a malformed regular expression, fails the test there.
public struct RequestMatcher: Sendable {
  let difference: @Sendable (ReceivedRequest) -> Difference?
  let runsUserCode: Bool
  /// Whether it can judge only a body that has been decoded.
  var needsDecodedBody = false
  private var misuse: Misuse?

  init(
    runsUserCode: Bool = false, _ difference: @escaping @Sendable (ReceivedRequest) -> Difference?
  ) {
    self.runsUserCode = runsUserCode
    self.difference = difference
  }

  /// Keeps the error of a matcher that cannot be made, for the call that is given it to report.
  static func checked(_ make: () throws -> RequestMatcher) -> RequestMatcher {
    do {
      return try make()
    } catch {
      var matcher = RequestMatcher { _ in Difference("A matcher is not valid.") }
      matcher.misuse = Misuse(Misuse.message(of: error))
      return matcher
    }
  }

  static func validate(_ matchers: [RequestMatcher]) throws {
    if let misuse = matchers.lazy.compactMap(\.misuse).first { throw misuse }
  }

  /// Requires a header, named in any letter case. Without a value, any value will do.
  public static func header(_ name: String, _ value: String? = nil) -> RequestMatcher {
    checked {
      try HeaderFields.validate(name, value ?? "")
      return RequestMatcher { request in
        let actual = request.header(name)
        if let actual, actual == value ?? actual { return nil }
        return .field(
          "header \(name.quoted)", is: actual, expected: value
        ) { $0.hasSecret(asHeader: name) }
      }
    }
  }

  /// Requires query items, given decoded. Others are allowed unless `exact`.
  public static func query(_ items: [String: String], exact: Bool = false) -> RequestMatcher {
    let pattern = FieldsPattern(items, isExact: exact)
    return RequestMatcher { pattern.difference(from: $0.url.query, noun: "query item") }
  }

  /// Requires that a regular expression is found in the URL, either decoded or as it was sent.
  public static func regex(_ pattern: String) -> RequestMatcher {
    checked {
      guard let expression = try? NSRegularExpression(pattern: pattern) else {
        throw Misuse(
          "\(pattern.quoted) is not a regular expression. Check its brackets and escapes.")
      }
      return RequestMatcher { request in
        let isFound = [request.urlText.utf8Bytes.percentDecoded(), request.urlText].contains {
          expression.firstMatch(in: $0, range: NSRange(location: 0, length: $0.utf16.count)) != nil
        }
        return isFound ? nil : Difference("The URL does not match /\(pattern)/.", weight: 8)
      }
    }
  }

  /// Requires that a closure accepts the request, whose `httpBody` is filled in.
  ///
  /// The closure may run on any thread, and more than once for a request. So it cannot use a model
  /// that is isolated to the main actor: match that with `json`.
  ///
  /// - Parameters:
  ///   - label: What failure messages call the condition.
  ///   - predicate: Whether the request matches.
  public static func satisfying(
    _ label: String? = nil, _ predicate: @escaping @Sendable (URLRequest) -> Bool
  ) -> RequestMatcher {
    let fact = "The closure \(label.map { $0.quoted + " " } ?? "")returned false."
    return RequestMatcher(runsUserCode: true) { predicate($0.urlRequest) ? nil : Difference(fact) }
  }
}
