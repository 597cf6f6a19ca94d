import Foundation

/// One network's turn at the sessions that belong to the whole process.
///
/// Tests stand in line for it. It also decides, for every request of a session that nobody injected,
/// which network gets it, if any.
final class Interception: Sendable {
  private struct Line {
    /// The last one gets the requests. Those before it enclose it.
    var active: [Interception] = []
    var waiting: [Interception] = []
    var ended = 0
  }

  /// The turn whose closure the current task is in, or was started in.
  @TaskLocal static var current: Interception?

  private static let line = Locked(Line())

  /// The protocol that a session configuration needs if the caller makes it now, if it needs one.
  ///
  /// Only a session that is certainly made for the mock is tied to it. One that any other thread
  /// makes may be a parallel test's, so each of its requests is decided separately.
  static var protocolForNewSession: InterceptingProtocol.Type? {
    let (current, active) = (current, line.withLock { $0.active })
    if SimulatedSessions.current != nil || active.contains(where: { $0 === current }) {
      return MadeSessionProtocol.self
    }
    return turnOfCaller(sending: nil) == nil ? nil : InterceptingProtocol.self
  }

  /// Whether a request that the caller sends must stay off the real network.
  static func takes(_ request: URLRequest) -> Bool {
    mayTake(request) && (SimulatedSessions.current != nil || turnOfCaller(sending: request) != nil)
  }

  private static func mayTake(_ request: URLRequest) -> Bool {
    !MockURLProtocol.isLocal(request) && !Upstream.isSending
  }

  /// Nil for a request that stays real.
  static func route(for request: URLRequest) -> Route? {
    guard mayTake(request) else { return nil }
    if let simulation = SimulatedSessions.current { return simulation.route(for: request) }
    guard let (turn, isOwn) = turnOfCaller(sending: request) else { return nil }
    let server = SimulatedSessions.server(of: turn.server.context.timeline) ?? turn.server
    // Another test's work must not be taken for the network's user.
    return isOwn ? Route(fromCallerTo: server) : Route(server: server)
  }

  private static func turnOfCaller(sending request: URLRequest?) -> (
    turn: Interception, isOwn: Bool
  )? {
    let (current, active) = (current, line.withLock { $0.active })
    if let current, let last = active.last, active.contains(where: { $0 === current }) {
      return (last, true)
    }
    // A task that outlasts its closure stays with it, unless it may be working for a later test.
    if let current, active.isEmpty || current.test.isOver != true { return (current, false) }
    let caller = TestIdentity.ofCaller()
    guard let last = active.last, !caller.isPartOfOtherTest(than: last.test) else { return nil }
    // A task that another test has started may be a worker that all share. If it calls this machine,
    // and no stub is for that, it is rather that test talking to its own server.
    let isLocal = ["localhost", "127.0.0.1", "::1"].contains(request?.url?.host)
    guard let request, isLocal, caller.wasStartedByOtherTest(than: last.test) else {
      return (last, false)
    }
    var stubs = last.server.state.value.stubs.candidates(for: ReceivedRequest(request))
    return stubs.next() == nil ? nil : (last, false)
  }

  /// Ends when it is this one's turn, or when it has failed the test by waiting too long.
  let start = Wait<Void>()
  private let enclosing = Interception.current
  private let server: Server
  private let site: CallSite
  private let test = TestIdentity.ofCaller(toKeep: true)

  init(_ server: Server, at site: CallSite) {
    self.server = server
    self.site = site
    server.context.checkOwner(at: site)
    InterceptingProtocol.install()
    #if canImport(FoundationNetworking)
      if let problem = PrivateDetails.problem() {
        server.context.fail(problem, at: site, cause: problem)
      }
    #endif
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
