import Foundation

/// Work that a `DispatchScheduler` will run, and that can be cancelled until then.
public final class ScheduledWork: Sendable {
  private struct State {
    var action: (@Sendable () -> Void)?
    var onCancel: (@Sendable () -> Void)?
    var isCancelled = false
  }

  /// Whether `perform()` must be called on the main thread.
  package let isOnMain: Bool
  private let state: Guarded<State>

  init(onMain: Bool, _ action: @escaping @Sendable () -> Void) {
    isOnMain = onMain
    state = Guarded(State(action: action))
  }

  /// Whether `cancel()` was called.
  public var isCancelled: Bool { state.withLock { $0.isCancelled } }

  /// Keeps the work from starting and releases its closure. Work that has started goes on.
  public func cancel() {
    finish(cancelling: true).onCancel?()
  }

  /// Sets what to call on cancellation. Call it before the app gets this handle.
  package func onCancel(_ handler: @escaping @Sendable () -> Void) {
    state.withLock { if $0.action != nil { $0.onCancel = handler } }
  }

  /// Runs the work, unless it ran before or was cancelled.
  package func perform() {
    finish(cancelling: false).action?()
  }

  /// Takes the closures out, so that they are called and released outside the lock.
  private func finish(cancelling: Bool) -> State {
    state.withLock { state in
      defer { state = State(isCancelled: state.isCancelled || cancelling) }
      return state
    }
  }
}
