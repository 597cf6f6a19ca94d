import Foundation
import NotificationSeams
import UnderstudyCore

/// Collects the notifications that match a filter, from when it is made until it is released.
///
/// A recorder for a name collects each `Notification`. One for a key collects the payloads. The
/// filter runs on the posting thread, since a sender may be confined to it.
public final class NotificationRecorder<Value>: Sendable {
  private struct State {
    var received: [Value] = []
    /// How many matches `next()` has handed out.
    var taken = 0
    var waiters: [Wait<Void>] = []
    var sightings = Sightings()
    var token: NotificationToken?
  }

  let filter: NotificationFilter<Value>
  let context: MockContext
  private let state = Locked(State())

  /// Starts to record the notifications of a name.
  public convenience init(
    _ name: Notification.Name, on center: any NotificationObserver, from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    where filter: (@Sendable (Notification) -> Bool)? = nil
  ) where Value == Notification {
    self.init(
      NotificationFilter([name], from: sender, where: filter), on: center,
      at: CallSite(fileID, filePath, line))
  }

  /// Starts to record the payloads of a key.
  public convenience init(
    _ key: NotificationKey<Value>, on center: any NotificationObserver,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    where filter: (@Sendable (Value) -> Bool)? = nil
  ) {
    self.init(
      NotificationFilter(key, from: sender, where: filter), on: center,
      at: CallSite(fileID, filePath, line))
  }

  init(_ filter: NotificationFilter<Value>, on center: any NotificationObserver, at site: CallSite)
  {
    self.filter = filter
    context = MockContext(
      "NotificationRecorder", kind: .notification,
      timeline: (center as? MockNotificationCenter)?.context.timeline, at: site)
    let token = center.spy(at: site) { [weak self] in self?.consider($0) }
    state.withLock { $0.token = token }
  }

  /// Every match so far, in order.
  public var received: [Value] {
    context.checkOwner()
    return state.withLock { $0.received }
  }

  var sightings: Sightings { state.withLock { $0.sightings } }

  /// Stops recording. What was received stays.
  public func stop() {
    let (token, waiters) = state.withLock { state in
      defer { (state.token, state.waiters) = (nil, []) }
      return (state.token, state.waiters)
    }
    token?.cancel()
    for waiter in waiters { waiter.answer(()) }
  }

  /// Returns the oldest match that it has not returned before, waiting for one if need be.
  ///
  /// So a post that comes before this call is not missed. This does not move a timeline: to wait for
  /// a later post, call it inside `timeline.run`.
  ///
  /// - Parameters:
  ///   - timeout: The real time at rest after which the test fails: by default the timeline's
  ///     `limits.stuck`, or 10 seconds.
  ///   - isolation: The caller's actor.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  /// - Returns: The match, or `nil` if the test has failed or the task was cancelled.
  @discardableResult
  public func next(
    timeout: Duration? = nil, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async -> Value? {
    let site = CallSite(fileID, filePath, line)
    let limit = timeout ?? context.limits.stuck
    context.checkOwner(at: site)
    guard context.accepts(limit, as: "timeout", at: site) else { return nil }
    while true {
      let arrival = Wait<Void>()
      let (match, isRecording) = takeMatch(orElseSignal: arrival)
      if let match { return match }
      guard isRecording else {
        failToArrive("the recorder was stopped", advice: "Call next() before stop().", at: site)
        return nil
      }
      switch await context.waits.limit(arrival, to: timeout).outcome() {
      case .answered: continue
      case .cancelled: return nil
      case .givenUp(let timeout):
        failToArrive(
          "none came in \(timeout.limit.readable) of real time",
          advice: timeout.advice() ?? advice, at: site)
        return nil
      }
    }
  }

  private var advice: String {
    if let timeline = context.timeline, timeline.pendingCount > 0 {
      return "Events are pending on the timeline. Advance it, or call next() inside timeline.run."
    }
    return "Check the \(sightings.hasNearMiss ? "filter" : "name"), and make the recorder before "
      + "the post."
  }

  private func takeMatch(orElseSignal arrival: Wait<Void>) -> (Value?, isRecording: Bool) {
    state.withLock { state in
      guard state.taken < state.received.count else {
        state.waiters.append(arrival)
        return (nil, state.token != nil)
      }
      state.taken += 1
      return (.some(state.received[state.taken - 1]), true)
    }
  }

  private func failToArrive(_ reason: String, advice: String, at site: CallSite) {
    let again = state.withLock { $0.taken } > 0 ? " again" : ""
    context.fail(
      Wording.paragraphs(
        "Expected \(filter.description) to be posted\(again), but \(reason).",
        sightings.paragraph(during: "since the recorder was made", missing: filter.names), advice),
      at: site)
  }

  private func consider(_ notification: Notification) {
    let verdict = filter.verdict(on: notification)
    let flaw: String? = if case .nearMiss(let flaw) = verdict { flaw } else { nil }
    let isShown = state.withLock { $0.sightings.hasRoom(forNearMiss: flaw != nil) }
    let text = isShown ? NotificationWording.describe(notification) : ""
    let waiters = state.withLock { state -> [Wait<Void>] in
      state.sightings.add(Sightings.Line(name: notification.name, text: text, flaw: flaw))
      guard case .match(let value) = verdict else { return [] }
      state.received.append(value)
      defer { state.waiters = [] }
      return state.waiters
    }
    for waiter in waiters { waiter.answer(()) }
  }
}
