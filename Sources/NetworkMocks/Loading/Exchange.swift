import Foundation

/// One task's dealings with a server, from its first request to its last byte.
///
/// It takes four steps, each in a file of its own: receiving, matching, planning and delivering.
/// Each step runs on the thread that ended the one before, and only the user's closures are moved
/// elsewhere. So a timeline event has scheduled the next one by the time it returns.
final class Exchange: Sendable {
  /// Things to cancel when the exchange ends.
  enum Pending {
    case step, closure, upstream, idleTimeout, resourceTimeout
  }

  struct State {
    var request: ReceivedRequest?
    /// What tells it from the exchanges that race it, the same on every run.
    var raceKey: String?
    /// The same for its turn at the stubs, where its sender's order comes before its URL.
    var matchKey: String?
    /// False while a timeline event drives the exchange, since those fire one at a time.
    var isRacing = true
    /// The key in the server's requests in flight.
    var number: Int?
    var isOver = false
    var isWaitingForConnectivity = false
    var pending: [Pending: @Sendable () -> Void] = [:]
    var redirects = 0
    var challenges = 0
  }

  let server: Server
  let connection: any Connection
  let context: MockContext
  let sender: Sender?
  let state = Locked(State())

  var isOver: Bool { state.withLock { $0.isOver } }

  init(
    server: Server, connection: any Connection, context: MockContext? = nil, sender: Sender? = nil
  ) {
    self.context = context ?? server.context
    self.sender = sender
    self.server = server
    self.connection = connection
  }

  var raceKey: String? { state.withLock { $0.raceKey } }

  /// Keeps the means to cancel something, in place of the last of its kind, which is cancelled.
  func track(_ kind: Pending, cancel: (@Sendable () -> Void)?) {
    let stale = state.withLock { state in
      guard !state.isOver else { return cancel }
      defer { state.pending[kind] = cancel }
      return state.pending[kind]
    }
    stale?()
  }

  func isTracking(_ kind: Pending) -> Bool {
    state.withLock { $0.pending[kind] != nil }
  }

  func setRacing(_ isRacing: Bool) {
    state.withLock { $0.isRacing = isRacing }
  }

  /// Adds a line to the transcript. Lines from racing threads are put in order by key.
  func note(_ text: @autoclosure () -> String) {
    guard context.timeline != nil else { return }
    let state = state.value
    guard let request = state.request else { return }
    context.note(
      "\(request.summary) \(text())", raceKey: state.isRacing ? state.raceKey : nil)
  }

  func finish(with deliveries: [Delivery], noting text: @autoclosure () -> String) {
    guard end() else { return }
    note(text())
    connection.deliver(deliveries)
  }

  func fail(_ error: any Error, after deliveries: [Delivery] = []) {
    finish(with: deliveries + [.failure(error)], noting: "failed: \(ErrorNames.name(of: error))")
  }

  func fail(with code: URLError.Code) {
    fail(state.withLock { $0.request }?.error(code) ?? URLError(code))
  }

  func cancel() {
    guard end(), let request = state.withLock({ $0.request }) else { return }
    server.state.withLock { $0.cancelledRequests.append(request.urlRequest) }
    setRacing(true)
    note("cancelled")
  }

  /// Returns whether this call is the one that ended the exchange.
  @discardableResult
  func end() -> Bool {
    let before = state.withLock { state in
      defer { (state.isOver, state.pending) = (true, [:]) }
      return state
    }
    guard !before.isOver else { return false }
    if let number = before.number { server.state.withLock { $0.inFlight[number] = nil } }
    if !before.pending.isEmpty { for cancel in before.pending.values { cancel() } }
    return true
  }
}
