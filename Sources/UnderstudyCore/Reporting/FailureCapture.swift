/// Collects the failures and hints of the mocks that are made while it is `current`.
package final class FailureCapture: Sendable {
  /// Thrown to end a captured test whose failure has been recorded.
  package struct Stopped: Error {}

  private struct State {
    var failures: [CapturedFailure] = []
    var hints: [CapturedFailure] = []
    var isOpen = true
  }

  @TaskLocal package static var current: FailureCapture?

  /// Whether it is an explored run's, which also gets the issues that Swift Testing records.
  let takesIssues: Bool
  private let state = Locked(State())

  package init(takesIssues: Bool = false) { self.takesIssues = takesIssues }

  package var failures: [CapturedFailure] { state.value.failures }

  package var hints: [CapturedFailure] { state.value.hints }

  package func add(_ failure: CapturedFailure) {
    state.withLock { if $0.isOpen { $0.failures.append(failure) } }
  }

  func add(hint: CapturedFailure) { state.withLock { $0.hints.append(hint) } }

  /// Ignores later failures.
  func close() { state.withLock { $0.isOpen = false } }
}
