import Foundation

/// What a request must have in common with a recorded one to get its answer.
public struct ReplayMatching: Sendable {
  /// The method, the URL with exactly its query, the GraphQL operations, and the `Range` of a
  /// partial response.
  public static let standard: ReplayMatching = ReplayMatching()

  private(set) var ignoresWholeQuery = false
  private(set) var ignoredQueryItems: Set<String> = []
  private(set) var headers: [String] = []
  private(set) var closure: (@Sendable (URLRequest, URLRequest) -> Bool)?

  func compares(queryItem name: String) -> Bool {
    !ignoresWholeQuery && !ignoredQueryItems.contains(name)
  }

  var withoutClosure: ReplayMatching {
    var copy = self
    copy.closure = nil
    return copy
  }

  /// Lets a closure decide, in place of the standard rules.
  ///
  /// It gets the request and each recorded one, with their bodies. It may run on any thread, and
  /// more than once for a pair.
  public static func custom(
    _ matches: @escaping @Sendable (_ request: URLRequest, _ recorded: URLRequest) -> Bool
  ) -> ReplayMatching {
    ReplayMatching(closure: matches)
  }

  /// Does not compare the query items with these names, or with no names, any of them.
  public func ignoringQuery(_ names: String...) -> ReplayMatching {
    var copy = self
    copy.ignoredQueryItems.formUnion(names)
    if names.isEmpty { copy.ignoresWholeQuery = true }
    return copy
  }

  /// Also compares the headers with these names. A secret among them may differ, as in a URL.
  public func comparingHeaders(_ names: String...) -> ReplayMatching {
    var copy = self
    copy.headers += names
    return copy
  }
}
