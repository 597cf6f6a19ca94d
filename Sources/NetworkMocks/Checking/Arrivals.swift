import Foundation

/// Hands each request to at most one call that awaits a request.
final class Arrivals: Sendable {
  private struct Waiter {
    let ticket: Int
    let pattern: RequestPattern
    let receive: @Sendable (URLRequest) -> Void
  }

  private struct State {
    var unclaimed: ArraySlice<URLRequest> = []
    var waiters: [Waiter] = []
    var tickets = 0
  }

  private let state = Locked(State())

  func add(_ request: URLRequest) {
    let waiter = state.withLock { state -> Waiter? in
      let index = state.waiters.firstIndex {
        $0.pattern.matchesMethodAndURL(of: ReceivedRequest(request))
      }
      if index == nil { state.unclaimed.append(request) }
      return index.map { state.waiters.remove(at: $0) }
    }
    waiter?.receive(request)
  }

  /// Calls `receive` with the oldest unclaimed request that matches, now or when it arrives.
  ///
  /// - Returns: A function that withdraws the claim.
  func claim(
    _ pattern: RequestPattern, receive: @escaping @Sendable (URLRequest) -> Void
  ) -> () -> Void {
    let (ticket, request) = state.withLock { state -> (Int, URLRequest?) in
      state.tickets += 1
      let index = state.unclaimed.firstIndex {
        pattern.matchesMethodAndURL(of: ReceivedRequest($0))
      }
      guard let index else {
        state.waiters.append(Waiter(ticket: state.tickets, pattern: pattern, receive: receive))
        return (state.tickets, nil)
      }
      let isFirst = index == state.unclaimed.startIndex
      return (
        state.tickets, isFirst ? state.unclaimed.popFirst() : state.unclaimed.remove(at: index)
      )
    }
    request.map(receive)
    return { [state] in state.withLock { $0.waiters.removeAll { $0.ticket == ticket } } }
  }
}
