import Foundation

/// Holds what arrives from racing threads within one step, and accepts it in the order of its keys.
///
/// Requests are accepted first, once the process is idle, because their answers start more work.
/// Events and transcript lines start none, and are accepted when the step ends.
final class ArrivalSorter: Sendable {
  private struct State {
    var arrived: [Arrival] = []
    /// Requests that are already sorted, in reverse: the last element is accepted first.
    var due: [Arrival] = []
    var round = 0
    /// The end of the last accepted request, if that has continued on another thread.
    var unfinished: Wait<Void>?
    /// The key of the last line that each task has awaited, by the task's address.
    var awaitedKeys: [ObjectIdentifier: (task: WeakTask, key: String)] = [:]

    mutating func take(_ isTaken: (Arrival) -> Bool) -> [Arrival] {
      guard arrived.contains(where: isTaken) else { return [] }
      let taken = arrived.filter(isTaken)
      arrived.removeAll(where: isTaken)
      return ArrivalSorter.sorted(taken)
    }
  }

  private let state = Locked(State())

  var contents: [Arrival] {
    let state = state.value
    return state.due.reversed() + Self.sorted(state.arrived)
  }

  /// Counts the times that requests were accepted.
  var round: Int { state.withLock { $0.round } }

  /// The end of the request that the next one in order must not overtake. Nil if none is waiting.
  var requestAhead: Wait<Void>? { state.withLock { $0.due.isEmpty ? nil : $0.unfinished } }

  var keyOfLineAwaitedByCaller: String? {
    state.withLock { state in
      guard !state.awaitedKeys.isEmpty, let task = WeakTask.current,
        let known = task.address.flatMap({ state.awaitedKeys[$0] })
      else { return nil }
      return known.task.isSame(task) ? known.key : nil
    }
  }

  func add(_ arrival: Arrival) {
    state.withLock { state in
      state.arrived.append(arrival)
      guard case .line(_, let task?) = arrival.kind, let address = task.address else { return }
      state.awaitedKeys[address] = (task, arrival.key)
    }
  }

  func acceptRequests() -> Bool {
    let hasAny = state.withLock { state in
      if !state.arrived.isEmpty {
        state.due.insert(contentsOf: state.take { $0.isRequest }.reversed(), at: 0)
      }
      if !state.due.isEmpty { state.round += 1 }
      return !state.due.isEmpty
    }
    while hasAny, let request = state.withLock({ $0.due.popLast() }) {
      guard let unfinished = request.accept() else { continue }
      state.replace(\.unfinished, with: unfinished)
      break
    }
    return hasAny
  }

  func acceptLines(andEvents: Bool) {
    let arrivals = state.withLock { state -> [Arrival]? in
      guard !state.arrived.isEmpty else { return nil }
      state.awaitedKeys = [:]
      return state.take { andEvents ? !$0.isRequest : $0.line != nil }
    }
    guard let arrivals else { return }
    for arrival in arrivals { _ = arrival.accept() }
  }

  /// Numbers are compared by value, so that "page/2" comes before "page/10".
  private static func sorted(_ arrivals: [Arrival]) -> [Arrival] {
    arrivals.sorted { $0.key.compare($1.key, options: [.numeric, .literal]) == .orderedAscending }
  }
}
