import Foundation

// The parts of Apple's XCTest that the library uses and that other platforms lack.

public struct XCTSourceCodeLocation {
  public let fileURL: URL
  public let lineNumber: Int
}

public struct XCTSourceCodeContext {
  public let location: XCTSourceCodeLocation?
}

public struct XCTIssue {
  public let compactDescription: String
  public let sourceCodeContext: XCTSourceCodeContext

  public init(_ description: String, path: String, line: Int) {
    compactDescription = description
    sourceCodeContext = .init(
      location: .init(fileURL: URL(fileURLWithPath: path), lineNumber: line))
  }
}

public final class XCTExpectedFailure {
  public final class Options {
    public var isStrict = true
    public var issueMatcher: (XCTIssue) -> Bool = { _ in true }

    public init() {}
  }

  /// What `XCTExpectFailure` was last given.
  @MainActor public fileprivate(set) static var registered: Options?
}

// swift-format-ignore: AlwaysUseLowerCamelCase
@MainActor
public func XCTExpectFailure(
  _ failureReason: String? = nil, options: XCTExpectedFailure.Options = .init()
) {
  XCTExpectedFailure.registered = options
}
