/// A failure that was held back from the test framework.
package struct CapturedFailure: Sendable, Equatable {
  package let message: String
  package let fileID: String
  package let filePath: String
  package let line: Int

  var location: String { CallSite.describe(file: filePath, line: line) }
}

extension CapturedFailure {
  init(_ message: String, at site: CallSite) {
    self.init(
      message: message, fileID: "\(site.fileID)", filePath: "\(site.filePath)",
      line: Int(clamping: site.line))
  }
}

/// Collects the failures of the mocks that are made while it is `current`.
package final class FailureCapture: Sendable {
  /// Thrown to end a captured test whose failure has been recorded.
  package struct Stopped: Error {}

  @TaskLocal package static var current: FailureCapture?

  private let captured = Locked<[CapturedFailure]>([])
  private let closed = Locked(false)

  package init() {}

  /// Whether nobody reads what is added any more.
  var isClosed: Bool { closed.value }

  func close() { closed.replace(with: true) }

  package var failures: [CapturedFailure] { captured.value }

  func add(_ failure: CapturedFailure) { captured.withLock { $0.append(failure) } }
}
