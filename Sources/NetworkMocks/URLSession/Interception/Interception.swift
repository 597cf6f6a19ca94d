import Foundation

/// One network's turn at the sessions that belong to the whole process.
final class Interception: Sendable {
  private struct Line {
    /// The last one gets the requests. Those before it enclose it.
    var active: [Interception] = []
    var waiting: [Interception] = []
    var ended = 0
  }

  /// The turn whose closure the current task is in. A nested turn must not wait for it.
  @TaskLocal static var current: Interception?

  private static let line = Locked(Line())

  /// The server that gets the requests of the shared session now.
  static var server: Server? {
    let server = line.withLock { $0.active.last }?.server
    return SimulatedSessions.server(of: server?.context.timeline) ?? server
  }

  /// Whether the caller is in a turn that goes on, and not left over from one or in another test.
  static var isCallerInTurn: Bool {
    let current = current
    return line.withLock { $0.active.contains { $0 === current } }
  }

  /// Ends when it is this one's turn, or when it has failed the test by waiting too long.
  let start = Wait<Void>()
  private let enclosing = Interception.current
  private let server: Server
  private let site: CallSite

  init(_ server: Server, at site: CallSite) {
    self.server = server
    self.site = site
    server.context.checkOwner(at: site)
    SharedSessionProtocol.install()
    let timeouts = server.context.runtime.timeouts
    timeouts.notePlacesInLine(awaited: 1)
    start.whenEnded { _ in timeouts.notePlacesInLine(awaited: -1, held: 1) }
    let isFree = Self.line.withLock { line in
      let isFree = line.active.isEmpty || line.active.last === enclosing
      if isFree { line.active.append(self) } else { line.waiting.append(self) }
      return isFree
    }
    if isFree { start.answer(()) } else { queueUp() }
  }

  func end() {
    server.context.runtime.timeouts.notePlacesInLine(held: -1)
    let next = Self.line.withLock { line -> Interception? in
      line.active.removeAll { $0 === self }
      line.ended += 1
      let holder = line.active.last
      guard
        let index = line.waiting.firstIndex(where: { holder == nil || $0.enclosing === holder })
      else { return nil }
      line.active.append(line.waiting.remove(at: index))
      return line.active.last
    }
    next?.start.answer(())
  }

  /// A long queue is no fault, so the wait goes on for as long as turns keep ending.
  private func queueUp() {
    let releaseTime = server.context.holdTime(for: "a turn at the shared session")
    start.whenEnded { [self] outcome in
      if case .givenUp(let timeout) = outcome { jumpQueue(after: timeout) }
      releaseTime()
    }
    server.context.runtime.watch(start, for: .work { Self.line.withLock { $0.ended } })
  }

  private func jumpQueue(after timeout: WaitTimeout) {
    let holder = Self.line.withLock { line -> Interception? in
      guard let index = line.waiting.firstIndex(where: { $0 === self }) else { return nil }
      defer { line.active.append(line.waiting.remove(at: index)) }
      return line.active.last
    }
    guard let holder else { return }
    let limit = timeout.limit.readable
    let isBlocking = if case .blocking = timeout.cause { true } else { false }
    server.context.fail(
      Wording.paragraphs(
        "The shared session stayed intercepted at \(holder.site) for \(limit) of real time.",
        "Tests take turns at it. Let that closure end, and in Swift Testing await this call.",
        isBlocking ? timeout.advice(asyncForm: "await interceptSharedSession") : nil), at: site)
  }
}
