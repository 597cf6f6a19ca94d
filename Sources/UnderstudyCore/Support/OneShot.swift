import Foundation

/// A value that arrives once, from any thread, and that one task waits for.
package final class OneShot<Value: Sendable>: Sendable {
  package enum Outcome: Sendable {
    case value(Value)
    case timedOut
    case cancelled
  }

  private struct State {
    var outcome: Outcome?
    var waiter: UnsafeContinuation<Outcome, Never>?
  }

  private let state = Locked(State())

  package init() {}

  /// Hands over the value. Returns false if the wait had already ended.
  @discardableResult
  package func resolve(_ value: Value) -> Bool { finish(.value(value)) }

  /// Waits for the value, for the task to be cancelled, or for `limit` of real time.
  package func wait(
    limit: Duration?, isolation: isolated (any Actor)? = #isolation
  ) async -> Outcome {
    if let outcome = state.value.outcome { return outcome }
    let timer = limit.map { limit in RealTimer(after: limit) { self.timeOut(grace: limit) } }
    defer { timer?.cancel() }
    return await withTaskCancellationHandler {
      await withUnsafeContinuation { continuation in
        let outcome = state.withLock { state in
          if state.outcome == nil { state.waiter = continuation }
          return state.outcome
        }
        if let outcome { continuation.resume(returning: outcome) }
      }
    } onCancel: {
      finish(.cancelled)
    }
  }

  /// Other tests may have kept the sender from running all this time, so let the backlog clear.
  private func timeOut(grace: Duration) {
    Task.detached {
      _ = await RestWatcher.shared.awaitRest(limit: grace)
      self.finish(.timedOut)
    }
  }

  @discardableResult
  private func finish(_ outcome: Outcome) -> Bool {
    let before = state.withLock { state in
      defer { state = State(outcome: state.outcome ?? outcome) }
      return state
    }
    before.waiter?.resume(returning: outcome)
    return before.outcome == nil
  }
}
