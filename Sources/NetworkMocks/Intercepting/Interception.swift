import Foundation

/// One network's turn at the sessions that belong to the whole process.
final class Interception: Sendable {
  private struct Waiter {
    let turn: Interception
    let enclosing: Interception?
    let begin: @Sendable () -> Void
  }

  private struct Turns {
    /// The last one gets the requests. Those before it enclose it.
    var active: [Interception] = []
    var waiting: [Waiter] = []
    var ended = 0
  }

  /// The turn whose closure the current task is in. A nested turn must not wait for it.
  @TaskLocal static var enclosing: Interception?

  private static let turns = Locked(Turns())

  /// The server that gets the requests of the shared session now.
  static var server: Server? { turns.withLock { $0.active.last }?.server }

  private let server: Server
  private let site: CallSite
  private let watch = Locked<ScheduledEvent?>(nil)
  /// The limit on waiting is in real time, whether or not the network has a timeline.
  private let realTime: MockContext

  init(_ server: Server, at site: CallSite) {
    self.server = server
    self.site = site
    realTime = MockContext("MockNetwork", kind: .network, timeline: nil, at: site)
    server.context.checkOwner(at: site)
    SharedSessionProtocol.install()
  }

  /// Calls `begin` when it is this one's turn, or when it has failed the test by waiting too long.
  func request(begin: @escaping @Sendable () -> Void) {
    let enclosing = Self.enclosing
    let ended = Self.turns.withLock { turns -> Int? in
      if turns.active.isEmpty || turns.active.last === enclosing {
        turns.active.append(self)
        return nil
      }
      turns.waiting.append(Waiter(turn: self, enclosing: enclosing, begin: begin))
      return turns.ended
    }
    if let ended { watchForStall(since: ended) } else { begin() }
  }

  func end() {
    watch.replace(with: nil)?.cancel()
    let next = Self.turns.withLock { turns -> Waiter? in
      turns.active.removeAll { $0 === self }
      turns.ended += 1
      let holder = turns.active.last
      guard
        let index = turns.waiting.firstIndex(where: { holder == nil || $0.enclosing === holder })
      else { return nil }
      let next = turns.waiting.remove(at: index)
      turns.active.append(next.turn)
      return next
    }
    next?.begin()
  }

  /// A long queue is no fault, so the wait goes on for as long as turns keep ending.
  private func watchForStall(since ended: Int) {
    let limit = server.context.limits.busy
    let event = realTime.schedule(after: limit, label: "") { [self] in
      let (before, waiter) = Self.turns.withLock { turns -> (Turns, Waiter?) in
        let before = turns
        guard turns.ended == ended,
          let index = turns.waiting.firstIndex(where: { $0.turn === self })
        else { return (before, nil) }
        turns.active.append(self)
        return (before, turns.waiting.remove(at: index))
      }
      if let waiter, let holder = before.active.last {
        server.context.fail(
          """
          The shared session stayed intercepted at \(holder.site) for \(limit.readable) of real time.

          Tests take turns at it. Let that closure end, and in Swift Testing await this call.
          """, at: site)
        waiter.begin()
      } else if before.waiting.contains(where: { $0.turn === self }) {
        watchForStall(since: before.ended)
      }
    }
    watch.replace(with: event)
  }
}
