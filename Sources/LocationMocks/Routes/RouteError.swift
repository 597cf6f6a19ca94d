import Foundation

/// The reason why a route could not be made.
public struct RouteError: Error, Hashable, Sendable {
  /// What is wrong and, where that is known, what to do about it.
  public let reason: String

  /// The line of the GPX file, counted from 1, if the cause has one.
  public let line: Int?

  /// The name of the GPX file, if it was read from a URL.
  public internal(set) var fileName: String?

  init(_ reason: String, line: Int? = nil) {
    self.reason = reason
    self.line = line
  }
}

extension RouteError: CustomStringConvertible, LocalizedError {
  /// The place and the reason, such as "run.gpx, line 7: The latitude 91 is not between…".
  public var description: String {
    switch (fileName, line) {
    case (let name?, let line?): "\(name), line \(line): \(reason)"
    case (let name?, nil): "\(name): \(reason)"
    case (nil, let line?): "Line \(line): \(reason)"
    case (nil, nil): reason
    }
  }

  /// The same text as `description`.
  public var errorDescription: String? { description }
}
