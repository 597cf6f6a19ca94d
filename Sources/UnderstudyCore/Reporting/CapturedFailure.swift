import Foundation
import Testing

/// A failure on its way to a test framework, or held back from it.
package struct CapturedFailure: Sendable, Equatable {
  package let message: String
  package let fileID: String
  package let filePath: String
  package let line: Int

  var location: String { CallSite.describe(file: filePath, line: line) }

  /// Swift Testing traps on a line below 1 and on a file ID that names no module.
  var sourceLocation: SourceLocation {
    let parts = fileID.split(separator: "/")
    return SourceLocation(
      fileID: parts.count == 2 ? parts.joined(separator: "/") : "Tests/\(parts.last ?? "unknown")",
      filePath: filePath, line: max(line, 1), column: 1)
  }

  func recordIssue() { Issue.record(Comment(rawValue: message), sourceLocation: sourceLocation) }

  /// Records the issue, and throws the error that ends a test without a second one.
  func recordIssueAndStop() throws {
    // Only a failed `#require` throws that error, and its issue begins with the source text of the
    // condition. Where the macro's expansion is known, the headline takes the place of that text.
    let headline = String(message.prefix { $0 != "\n" })
    #if compiler(<6.5)
      try Testing.__checkValue(
        false, expression: .__fromSyntaxNode(headline), comments: [Comment(rawValue: message)],
        isRequired: true, sourceLocation: sourceLocation
      ).get()
    #else
      let failure: String? = headline
      try #require(failure == nil, Comment(rawValue: message), sourceLocation: sourceLocation)
    #endif
  }

  /// Reports the message without failing the test.
  func recordWarning() {
    #if compiler(>=6.3)
      if Test.current != nil {
        Issue.record(Comment(rawValue: message), severity: .warning, sourceLocation: sourceLocation)
        return
      }
    #endif
    print("\(filePath):\(line): warning: \(message)")
  }
}

extension CapturedFailure {
  init(_ message: String, at site: CallSite) {
    self.init(
      message: message, fileID: "\(site.fileID)", filePath: "\(site.filePath)",
      line: Int(clamping: site.line))
  }

  init(_ message: String, filePath: String?, line: Int?) {
    self.init(message: message, fileID: filePath ?? "", filePath: filePath ?? "", line: line ?? 0)
  }
}

extension Issue {
  var isWarning: Bool {
    #if compiler(>=6.3)
      severity < .error
    #else
      false
    #endif
  }
}

extension SourceLocation {
  package var path: String {
    #if compiler(>=6.3)
      filePath
    #else
      _filePath
    #endif
  }
}
