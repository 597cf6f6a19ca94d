import Foundation

/// Holds what arrives from racing threads within one step, and accepts it in the order of its keys.
///
/// Requests are accepted first, once the work is idle, since their answers set off more of it. Events
/// and lines set off none, and are accepted when the step ends.
final class Inbox: Sendable {
  private struct State {
    var arrived: [Arrival] = []
    /// Requests whose order has been fixed. The last goes first.
    var due: [Arrival] = []
    var round = 0

    mutating func take(requests: Bool) -> [Arrival] {
      guard arrived.contains(where: { $0.isRequest == requests }) else { return [] }
      let taken = arrived.filter { $0.isRequest == requests }
      arrived.removeAll { $0.isRequest == requests }
      return Inbox.sorted(taken)
    }
  }

  private let state = Locked(State())

  var contents: [Arrival] {
    let state = state.value
    return state.due.reversed() + Self.sorted(state.arrived)
  }

  /// Counts the times that requests were accepted.
  var round: Int { state.withLock { $0.round } }

  var hasRequestsDue: Bool { state.withLock { !$0.due.isEmpty } }

  func add(_ arrival: Arrival) { state.withLock { $0.arrived.append(arrival) } }

  func acceptRequests() -> Bool {
    let hasAny = state.withLock { state in
      if !state.arrived.isEmpty {
        state.due.insert(contentsOf: state.take(requests: true).reversed(), at: 0)
      }
      if !state.due.isEmpty { state.round += 1 }
      return !state.due.isEmpty
    }
    while hasAny, let request = state.withLock({ $0.due.popLast() }), request.accept() {}
    return hasAny
  }

  func acceptEventsAndLines() {
    guard let arrivals = state.withLock({ $0.arrived.isEmpty ? nil : $0.take(requests: false) })
    else { return }
    for arrival in arrivals { _ = arrival.accept() }
  }

  /// Numbers are compared by value, so that "page/2" comes before "page/10".
  private static func sorted(_ arrivals: [Arrival]) -> [Arrival] {
    arrivals.sorted { $0.key.compare($1.key, options: [.numeric, .literal]) == .orderedAscending }
  }
}
