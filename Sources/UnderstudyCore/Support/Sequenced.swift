/// State whose changes have effects, which run outside the lock and in the order of the changes.
///
/// They run on the thread that made the change, unless earlier ones are running. So an effect may
/// make another change.
final class Sequenced<State>: Sendable {
  typealias Effects = [@Sendable () -> Void]

  private struct Storage {
    var state: State
    var effects: Effects = []
    var isRunning = false
  }

  private let storage: Locked<Storage>

  init(_ state: State) {
    storage = Locked(Storage(state: state))
  }

  func read<Value>(_ read: (State) -> Value) -> Value { storage.withLock { read($0.state) } }

  @discardableResult
  func change<Value>(_ change: (inout State, inout Effects) -> Value) -> Value {
    let (value, wasRunning) = storage.withLock { storage in
      defer { storage.isRunning = true }
      return (change(&storage.state, &storage.effects), storage.isRunning)
    }
    while !wasRunning, let effects = takeEffects() {
      for effect in effects { effect() }
    }
    return value
  }

  private func takeEffects() -> Effects? {
    storage.withLock { storage in
      defer { storage.effects = [] }
      storage.isRunning = !storage.effects.isEmpty
      return storage.isRunning ? storage.effects : nil
    }
  }
}
