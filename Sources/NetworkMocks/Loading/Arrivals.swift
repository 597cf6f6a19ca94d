import Foundation

/// Hands each request to at most one call that awaits a request.
final class Arrivals: Sendable {
  private struct State {
    var unclaimed: ArraySlice<ReceivedRequest> = []
    var claims: [(pattern: RequestPattern, wait: Wait<URLRequest>)] = []
  }

  private let state = Locked(State())

  func add(_ request: ReceivedRequest) {
    let wait = state.withLock { state -> Wait<URLRequest>? in
      let index = state.claims.firstIndex {
        $0.pattern.matchesMethodAndURL(of: request)
      }
      if index == nil { state.unclaimed.append(request) }
      return index.map { state.claims.remove(at: $0).wait }
    }
    // A wait that was given up leaves the request to the next.
    if wait?.answer(request.urlRequest) == false { add(request) }
  }

  /// A wait for the oldest unclaimed request that matches.
  func claim(_ pattern: RequestPattern) -> Wait<URLRequest> {
    let wait = Wait<URLRequest>()
    let request = state.withLock { state -> ReceivedRequest? in
      let index = state.unclaimed.firstIndex {
        pattern.matchesMethodAndURL(of: $0)
      }
      guard let index else {
        state.claims.append((pattern, wait))
        return nil
      }
      let isFirst = index == state.unclaimed.startIndex
      return isFirst ? state.unclaimed.popFirst() : state.unclaimed.remove(at: index)
    }
    if let request { wait.answer(request.urlRequest) }
    return wait
  }
}
