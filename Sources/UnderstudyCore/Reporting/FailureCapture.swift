/// Collects the failures and hints of the mocks that are made while it is `current`.
package final class FailureCapture: Sendable {
  /// Thrown to end a captured test whose failure has been recorded.
  package struct Stopped: Error {}

  @TaskLocal package static var current: FailureCapture?

  private let captured = Locked((failures: [CapturedFailure](), hints: [CapturedFailure]()))

  package init() {}

  package var failures: [CapturedFailure] { captured.value.failures }

  package var hints: [CapturedFailure] { captured.value.hints }

  func add(_ failure: CapturedFailure) { captured.withLock { $0.failures.append(failure) } }

  func add(hint: CapturedFailure) { captured.withLock { $0.hints.append(hint) } }
}
