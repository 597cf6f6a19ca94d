import Testing

/// The task-local values by which a failure finds its test. A simulation binds them on each of its threads.
final class TestContext: Sendable {
  private typealias Binding = @Sendable (() -> Void) -> Void

  private let bindings: [Binding]
  private let muted: Locked<Bool>

  /// Captures the caller's.
  init() {
    let muted = Locked(false)
    var variables: [Binding] = [FailureCapture.$current.capture(), TestRun.$scoped.capture()]
    if Test.current != nil {
      // The scope outlives this call, in the values that are captured inside it.
      withKnownIssue("It was left running when its test ended.", isIntermittent: true) {
        var seen = Set<ObjectIdentifier>()
        variables += TaskLocals.bound
          .filter { $0.isOfSwiftTesting && seen.insert(ObjectIdentifier($0.variable)).inserted }
          .map { $0.variable.capture() }
      } matching: { _ in
        muted.value
      }
    }
    (bindings, self.muted) = (variables, muted)
  }

  /// Whether the test is over, so that what its leftovers assert fails no test.
  var isMuted: Bool { muted.value }

  func mute() { muted.replace(with: true) }

  func bind(_ body: () -> Void) { bind(from: 0, body) }

  /// Runs `body` with these values and no others, and waits for it.
  func runOnNewThread(_ body: @escaping () -> Void) {
    let (body, done) = (UncheckedSendable(body), SystemSemaphore())
    let isStarted = CarrierThread.run { [self] in
      bind(body.value)
      done.signal()
    }
    if isStarted { _ = done.wait(seconds: nil) }
  }

  private func bind(from index: Int, _ body: () -> Void) {
    guard index < bindings.count else { return body() }
    let binding = bindings[index]
    binding { bind(from: index + 1, body) }
  }
}
