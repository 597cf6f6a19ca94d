import Foundation

/// The one way to wait. It ends exactly once, from any thread: answered, cancelled or given up.
///
/// It has no limit until a `Runtime` watches it.
package final class Wait<Value: Sendable>: Sendable {
  package enum Outcome: Sendable {
    case answered(Value)
    case cancelled
    case givenUp(WaitTimeout)

    /// The answer, or else a `CancellationError` or the timeout.
    package func get() throws -> Value {
      switch self {
      case .answered(let value): return value
      case .cancelled: throw CancellationError()
      case .givenUp(let timeout): throw timeout
      }
    }
  }

  private struct State {
    var outcome: Outcome?
    var observers: [@Sendable (Outcome) -> Void] = []
    var blocked: BusyReason?
  }

  private let state = Locked(State())
  private let isCancellable: Bool

  package init(isCancellable: Bool = true) { self.isCancellable = isCancellable }

  /// The shared thread that `block()` is holding, named by the way in which that shows.
  var blocked: BusyReason? { state.withLock { $0.blocked } }

  package var hasEnded: Bool { state.withLock { $0.outcome != nil } }

  /// Hands over the value. Returns false if the wait had already ended.
  @discardableResult
  package func answer(_ value: Value) -> Bool { end(.answered(value)) }

  package func cancel() { if isCancellable { end(.cancelled) } }

  @discardableResult
  package func end(_ outcome: Outcome) -> Bool {
    let before = state.withLock { state in
      defer { state = State(outcome: state.outcome ?? outcome) }
      return state
    }
    for observer in before.observers { observer(outcome) }
    return before.outcome == nil
  }

  /// Calls `observer` on the thread that ends the wait, or now if it has ended.
  package func whenEnded(_ observer: @escaping @Sendable (Outcome) -> Void) {
    let outcome = state.withLock { state in
      if state.outcome == nil { state.observers.append(observer) }
      return state.outcome
    }
    if let outcome { observer(outcome) }
  }

  /// Suspends until the wait ends. Cancelling the task cancels the wait.
  package func outcome(isolation: isolated (any Actor)? = #isolation) async -> Outcome {
    await withTaskCancellationHandler {
      await outcomeEvenIfCancelled(isolation: isolation)
    } onCancel: {
      cancel()
    }
  }

  package func outcomeEvenIfCancelled(
    isolation: isolated (any Actor)? = #isolation
  ) async -> Outcome {
    await withUnsafeContinuation { continuation in
      whenEnded { continuation.resume(returning: $0) }
    }
  }

  /// Blocks the thread until the wait ends.
  package func block() -> Outcome {
    if let outcome = state.withLock({ $0.outcome }) { return outcome }
    let isInTask = withUnsafeCurrentTask { $0 != nil }
    let blocked: BusyReason? =
      MainThread.isCurrent ? .mainQueueBlocked : isInTask ? .poolBlocked : nil
    state.withLock { $0.blocked = blocked }
    let ended = DispatchSemaphore(value: 0)
    whenEnded { _ in ended.signal() }
    ended.wait()
    return state.value.outcome ?? .cancelled
  }
}
