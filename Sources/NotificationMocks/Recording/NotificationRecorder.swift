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
    /// Those of `received` that are still to be compared, each with its place in the log.
    var undecided: [Int: Int] = [:]
    var hasHandedOut = false
    var log = PostLog()
    var token: NotificationToken?
  }

  let filter: NotificationFilter<Value>
  let context: MockContext
  private let state = Locked(State())
  private let mailbox = Mailbox<Value>()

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
    let mock = (center as? MockNotificationCenter)?.context
    context = MockContext(
      "NotificationRecorder", kind: .notification, timeline: mock?.timeline, at: site)
    if let mock, mock.timeline == nil { context.limits = mock.limits }
    let token = center.spy(at: site) { [weak self, context] notification in
      // The filter is the user's closure, and may hold an `#expect`.
      context.inTest { self?.consider(notification) }
    }
    state.withLock { $0.token = token }
  }

  /// Every match so far, in order.
  public var received: [Value] {
    context.checkOwner()
    return state.withLock { $0.received }
  }

  var log: PostLog { state.withLock { $0.log } }

  /// How long `nextPost` may wait. These are the timeline's, or else start as the center's.
  public var limits: Timeline.Limits {
    get { context.limits }
    set { context.limits = newValue }
  }

  /// Stops recording. What was received stays.
  public func stop() {
    state.replace(\.token, with: nil)?.cancel()
    mailbox.close(because: "the recorder was stopped", advice: "Call nextPost() before stop().")
  }

  /// Returns the oldest match that it has not returned before, and waits for one if need be.
  ///
  /// So a post that comes before this call is not missed. This does not move a timeline: to wait for
  /// a later post, call it inside `timeline.run`. If none comes within `limit`, by default
  /// `limits.stuck`, the test fails and this throws.
  @discardableResult
  public func nextPost(
    within limit: Duration? = nil, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> Value {
    let site = CallSite(fileID, filePath, line)
    let subject = "a post of \(filter.description)"
    let match = try await mailbox.next(subject, within: limit, in: context, at: site) {
      let again = state.withLock { $0.hasHandedOut } ? " again" : ""
      return Wording.paragraphs(
        "Expected \(filter.description) to be posted\(again), but \($0.reason).",
        log.paragraph(during: "since the recorder was made", missing: filter.names),
        $0.advice ?? advice)
    }
    state.withLock { $0.hasHandedOut = true }
    return match
  }

  /// Stops recording, and compares on this actor the payloads that their posting thread could not.
  func stop(decidingBy isWanted: (Value) -> Bool) {
    stop()
    var kept = state.value
    let matches = kept.received
    kept.received = []
    for (index, value) in matches.enumerated() {
      guard let place = kept.undecided[index], !isWanted(value), let name = filter.names.first
      else {
        kept.received.append(value)
        continue
      }
      let text = "\(name.quoted) with \(Wording.value(value))"
      kept.log.reject(at: place, as: PostLog.Line(name: name, text: text, flaw: "another payload"))
    }
    state.replace(with: kept)
  }

  private var advice: String {
    if let timeline = context.timeline, timeline.pendingCount > 0 {
      return "Events are pending on the timeline. Advance it, or call nextPost() inside "
        + "timeline.run."
    }
    return
      "Check the \(log.hasNearMiss ? "filter" : "name"), and make the recorder before the post."
  }

  private func consider(_ notification: Notification) {
    let verdict = filter.verdict(on: notification)
    let flaw: String? = if case .nearMiss(let flaw) = verdict { flaw } else { nil }
    let isShown = state.withLock { $0.log.hasRoom(forNearMiss: flaw != nil) }
    let text = isShown ? NotificationWording.describe(notification) : ""
    state.withLock { state in
      switch verdict {
      case .match(let value): state.received.append(value)
      case .undecided(let value):
        state.undecided[state.received.count] = state.log.total
        state.received.append(value)
      case .nearMiss, .otherName: break
      }
      state.log.add(PostLog.Line(name: notification.name, text: text, flaw: flaw))
    }
    if case .match(let value) = verdict { mailbox.add(value) }
  }
}
