import Foundation
import Testing

extension CapturedFailure {
  /// Swift Testing traps on a line below 1 and on a file ID that names no module.
  var sourceLocation: SourceLocation {
    let parts = fileID.split(separator: "/")
    return SourceLocation(
      fileID: parts.count == 2 ? parts.joined(separator: "/") : "Tests/\(parts.last ?? "unknown")",
      filePath: filePath, line: max(line, 1), column: 1)
  }

  func recordIssue() { Issue.record(Comment(rawValue: message), sourceLocation: sourceLocation) }

  /// Records the issue from a thread that belongs to no test, and waits for that, so that it cannot
  /// arrive after the test has ended.
  func recordIssue(in scope: TestScope) {
    let recorded = DispatchSemaphore(value: 0)
    scope.run {
      recordIssue()
      recorded.signal()
    }
    // The limit matters only if an issue matcher of the user's blocks.
    _ = recorded.wait(timeout: .after(Timeline.Limits().busy))
  }
}
