import Foundation

/// The URLs that a stub or a check applies to: a pattern in a `String`, or one `URL`.
public protocol URLPatternConvertible: Sendable {
  /// The pattern, in which `*` and `:name` are wildcards.
  var urlPattern: String { get }
}

extension String: URLPatternConvertible {
  /// The text itself.
  public var urlPattern: String { self }
}

extension URL: URLPatternConvertible {
  /// A pattern in which the URL's `*` and `:` stand for themselves.
  public var urlPattern: String { URLPattern.escaping(absoluteString) }
}
