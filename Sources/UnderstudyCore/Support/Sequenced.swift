import Foundation

/// State whose changes have effects, which run outside the lock and in the order of the changes.
///
/// One thread at a time runs the effects, and continues until none is left. So an effect may make
/// another change. The effects of that change run after the first has returned, never inside it.
package final class Sequenced<State>: Sendable {
  package typealias Effects = EffectQueue

  private struct Storage {
    var state: State
    var effects = Effects()
  }

  private let storage: Locked<Storage>

  package init(_ state: State) {
    storage = Locked(Storage(state: state))
  }

  package func read<Value>(_ read: (State) -> Value) -> Value {
    storage.withLock { read($0.state) }
  }

  /// Makes a change, and runs its effects unless earlier ones are running.
  @discardableResult
  package func change<Value>(_ change: (inout State, inout Effects) -> Value) -> Value {
    let (value, hasEffects) = storage.withLock {
      (change(&$0.state, &$0.effects), !$0.effects.isEmpty)
    }
    if hasEffects { runEffects() }
    return value
  }

  /// Makes a change, and leaves its effects for `runEffects`. So it is safe to call with another
  /// lock held.
  @discardableResult
  package func stage<Value>(_ change: (inout State, inout Effects) -> Value) -> Value {
    storage.withLock { change(&$0.state, &$0.effects) }
  }

  /// Runs the effects on this thread. Returns false, and does nothing, if they are already running.
  ///
  /// - Parameters:
  ///   - mayRun: Asked under the lock before each effect. The rest stay queued if it says no.
  ///   - finish: Called under the lock when this thread stops.
  @discardableResult
  package func runEffects(
    while mayRun: (State) -> Bool = { _ in true }, finish: (inout State) -> Void = { _ in }
  ) -> Bool {
    var isRunner = false
    func takeNext(_ storage: inout Storage) -> (() -> Void)? {
      guard isRunner || storage.effects.runner == nil else { return nil }
      (isRunner, storage.effects.runner) = (true, pthread_self())
      // One at a time, because an effect may withdraw the next.
      if mayRun(storage.state), let effect = storage.effects.takeFirst() { return effect }
      storage.effects.runner = nil
      finish(&storage.state)
      return nil
    }
    while let effect = storage.withLock(takeNext) { effect() }
    return isRunner
  }
}

/// The effects that wait to run outside the lock of a `Sequenced`.
package struct EffectQueue {
  private struct Effect {
    let tag: AnyHashable?
    var action: (() -> Void)?
  }

  private var effects: ArraySlice<Effect> = []
  fileprivate var runner: pthread_t?

  package var isEmpty: Bool { effects.isEmpty }

  /// Whether some thread is running the effects.
  package var isRunning: Bool { runner != nil }

  /// Whether the caller is inside one of the effects.
  package var isRunningHere: Bool { runner == pthread_self() }

  /// Adds an effect. One with a `tag` can be withdrawn until it begins.
  package mutating func append(tag: AnyHashable? = nil, _ action: @escaping () -> Void) {
    effects.append(Effect(tag: tag, action: action))
  }

  package mutating func withdraw(_ tag: AnyHashable) {
    effects.removeAll { $0.tag == tag }
  }

  fileprivate mutating func takeFirst() -> (() -> Void)? {
    guard !effects.isEmpty else { return nil }
    // A slice keeps the elements that it drops, and would later release the user's closure with the
    // lock held.
    let action = effects[effects.startIndex].action.take()
    effects.removeFirst()
    if effects.isEmpty { effects = [] }
    return action
  }
}
