import Foundation
import NotificationSeams
import UnderstudyCore

/// A notification center that belongs to one test, and records what is posted.
///
/// Observers are called on the posting thread, in the order in which they were added. One that is
/// added during a delivery misses it, and one that is removed during it is no longer called.
public final class MockNotificationCenter: NotificationPoster, NotificationObserver, Sendable {
  private struct State {
    var posted: [PostedNotification] = []
    var observers = ObserverTable()
    var threads: [ObjectIdentifier: Nesting] = [:]
    var bridge: NotificationToken?
  }

  /// The posts that are under way on one thread.
  private struct Nesting {
    var depth = 0
    var hasOverflowed = false
    /// The posts being passed on to the real center. Each becomes nil when it is reported back.
    var echoes: [Notification?] = []
  }

  /// Well short of what the smallest thread stack holds.
  private static let depthLimit = 100

  /// The real center behind this one, for code that takes a `NotificationCenter`.
  ///
  /// Posts on either reach the observers of both, and the record. Observers that are added straight
  /// to the real center count as the mock's do, and keep Foundation's order.
  public let notificationCenter: NotificationCenter

  let context: MockContext
  private let directObservers: DirectObservers
  private let state = Locked(State())

  /// Makes a center. With a timeline, posts appear in its transcript and delays are virtual.
  public init(
    timeline: Timeline? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let realCenter = CountingCenter.make()
    (notificationCenter, directObservers) = (realCenter, realCenter.observers)
    context = MockContext(
      "MockNotificationCenter", kind: .notification, timeline: timeline,
      at: CallSite(fileID, filePath, line))
    let bridge = notificationCenter.observeAll { [weak self] in self?.receiveFromRealCenter($0) }
    state.withLock { $0.bridge = bridge }
  }

  /// Every notification so far, in the order in which the posts began.
  ///
  /// The record does not keep a sender alive: `object` is `nil` once the sender has been released.
  public var posted: [Notification] {
    context.checkOwner()
    return state.withLock { $0.posted }.map(\.notification)
  }

  /// The limits that its recorders start with. With a timeline, they are the timeline's.
  public var limits: Timeline.Limits {
    get { context.limits }
    set { context.limits = newValue }
  }

  /// How many observations have not ended, here and on `notificationCenter`.
  ///
  /// Recorders and expectations do not count.
  public var observerCount: Int {
    context.checkOwner()
    return observers.appObservers.count + directNames(since: 0, at: nil).count
  }

  /// The payloads that were posted under a key, in order.
  public func posted<Payload>(_ key: NotificationKey<Payload>) -> [Payload] {
    posted.compactMap(key.payload)
  }

  /// Records a notification and calls its observers, before returning.
  ///
  /// Observers may post in turn. More than 100 posts within each other fail the test.
  public func post(name: Notification.Name, object: Any?, userInfo: [AnyHashable: Any]?) {
    context.checkOwner()
    let notification = Notification(name: name, object: object, userInfo: userInfo)
    nested(name) { thread in
      deliver(notification)
      state.withLock { $0.threads[thread]?.echoes.append(notification) }
      notificationCenter.post(notification)
      state.withLock { _ = $0.threads[thread]?.echoes.popLast() }
    }
  }

  /// Starts an observation, and remembers the line that asked for it.
  public func addObservation(
    of name: Notification.Name?, from sender: AnyObject?,
    fileID: StaticString, filePath: StaticString, line: UInt,
    handler: @escaping @Sendable (Notification) -> Void
  ) -> NotificationToken {
    let site = CallSite(fileID, filePath, line)
    return add(ObserverEntry(of: name, from: sender, at: site, isSpy: false, handler: handler))
  }

  private var observers: ObserverTable { state.withLock { $0.observers } }

  func add(_ entry: ObserverEntry) -> NotificationToken {
    context.checkOwner(at: entry.site)
    let id = state.withLock { $0.observers.add(entry) }
    // The token keeps the center, so that posts on the real one arrive for as long as it lives.
    return NotificationToken { [name = entry.name] in
      // The entry leaves the lock as the result, because releasing it may run a user's deinit.
      _ = self.state.withLock { $0.observers.remove(id, name: name) }
    }
  }

  private func receiveFromRealCenter(_ notification: Notification) {
    let thread = ObjectIdentifier(Thread.current)
    if let echoes = state.withLock({ $0.threads[thread]?.echoes }),
      let awaited = echoes.last, awaited?.isAlike(notification) == true
    {
      return state.withLock { $0.threads[thread]?.echoes[echoes.count - 1] = nil }
    }
    nested(notification.name) { _ in deliver(notification) }
  }

  private func deliver(_ notification: Notification) {
    let record = PostedNotification(notification)
    let rows = state.withLock { state in
      state.posted.append(record)
      context.note("\(notification.name.quoted) posted")
      return state.observers.observers(of: notification.name)
    }
    for row in rows where row.entry.sender.matches(notification) {
      if state.withLock({ $0.observers.contains(row) }) { row.entry.handler(notification) }
    }
  }

  /// Runs one post, unless posts on this thread have begun to set each other off without end.
  private func nested(_ name: Notification.Name, _ body: (_ thread: ObjectIdentifier) -> Void) {
    let thread = ObjectIdentifier(Thread.current)
    let before = state.withLock { state in
      let before = state.threads[thread] ?? Nesting()
      state.threads[thread, default: before].depth += 1
      if before.depth == Self.depthLimit { state.threads[thread]?.hasOverflowed = true }
      return before
    }
    defer {
      state.withLock {
        if before.depth == 0 { $0.threads[thread] = nil } else { $0.threads[thread]?.depth -= 1 }
      }
    }
    guard !before.hasOverflowed else { return }
    guard before.depth == Self.depthLimit else { return body(thread) }
    context.fail(
      """
      \(name.quoted) was posted from within \(Self.depthLimit) other posts, so it was dropped.

      Observers are setting each other off without end. Post only when something has changed.
      """, at: observers.observers(of: name).first { !$0.entry.isSpy }?.entry.site)
  }

  // MARK: Posting later

  /// Posts a notification after a delay: virtual time with a timeline, real time without.
  ///
  /// If this is called on the main thread, the post happens there. A negative delay, or one above
  /// 100 years, fails the test.
  @discardableResult
  public func post(
    name: Notification.Name, object: Any? = nil, userInfo: [AnyHashable: Any]? = nil,
    after delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> ScheduledEvent {
    post(
      name: name, object: object, userInfo: userInfo, after: delay...delay,
      fileID: fileID, filePath: filePath, line: line)
  }

  /// Posts a notification after a delay that exploration draws from `range`.
  ///
  /// Outside exploration the delay is the lower bound.
  @discardableResult
  public func post(
    name: Notification.Name, object: Any? = nil, userInfo: [AnyHashable: Any]? = nil,
    after range: ClosedRange<Duration>,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> ScheduledEvent {
    let site = CallSite(fileID, filePath, line)
    context.checkOwner(at: site)
    guard context.accepts(range, as: "notification's delay", at: site) else { return .refused }
    // The notification is handed over whole, and is touched only when it is posted.
    let notification = UncheckedSendable(
      Notification(name: name, object: object, userInfo: userInfo))
    return context.schedule(
      after: context.pick(range, for: "delay of \(name.quoted)"), label: "post of \(name.quoted)",
      at: site, options: MainThread.isCurrent ? [.silent, .onMain] : .silent
    ) {
      self.post(notification.value)
    }
  }

  /// Posts a typed notification after a delay: virtual time with a timeline, real time without.
  @discardableResult
  public func post<Payload>(
    _ key: NotificationKey<Payload>, _ payload: Payload, from sender: AnyObject? = nil,
    after delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> ScheduledEvent {
    post(
      key, payload, from: sender, after: delay...delay,
      fileID: fileID, filePath: filePath, line: line)
  }

  /// Posts a typed notification after a delay that exploration draws from `range`.
  @discardableResult
  public func post<Payload>(
    _ key: NotificationKey<Payload>, _ payload: Payload, from sender: AnyObject? = nil,
    after range: ClosedRange<Duration>,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> ScheduledEvent {
    post(
      name: key.name, object: sender, userInfo: key.userInfo(for: payload), after: range,
      fileID: fileID, filePath: filePath, line: line)
  }

  // MARK: Leaks

  /// Fails the test if any observation has not ended, here or on `notificationCenter`.
  public func expectNoObservers(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectNoObservers(since: (0, 0), at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if an observation that `body` starts has not ended when it returns.
  ///
  /// Make the object inside the closure, so that it is released there. Earlier observers are ignored.
  public func expectObserversRemoved(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () throws -> Void
  ) rethrows {
    let first = nextIDs
    try body()
    expectNoObservers(since: first, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if an observation that an asynchronous `body` starts outlasts it.
  public func expectObserversRemoved(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () async throws -> Void
  ) async rethrows {
    let first = nextIDs
    try await body()
    expectNoObservers(since: first, at: CallSite(fileID, filePath, line))
  }

  /// Tells which observers came after some moment, of the mock and of the real center.
  private var nextIDs: (own: Int, direct: Int) { (observers.nextID, directObservers.nextID) }

  private func directNames(since first: Int, at site: CallSite?) -> [Notification.Name?] {
    if !CountingCenter.canCount {
      context.fail(
        """
        The observers of notificationCenter cannot be counted with this version of Foundation.

        Update Understudy, or check by a post that the object no longer reacts.
        """, at: site, cause: "cannot count")
    }
    return directObservers.names(since: first)
  }

  private func expectNoObservers(since first: (own: Int, direct: Int), at site: CallSite) {
    context.checkOwner(at: site)
    let own = observers.appObservers.filter { $0.id >= first.own }.map { _, entry in
      "\(entry.name?.quoted ?? "every name"), added at \(entry.site)"
    }
    let direct = directNames(since: first.direct, at: site).map {
      "\($0?.quoted ?? "every name"), added to notificationCenter"
    }
    let count = own.count + direct.count
    guard count > 0 else { return }
    let advice = [
      own.isEmpty ? nil : "Cancel or release the token.",
      direct.isEmpty ? nil : "Pass the observer to removeObserver(_:).",
      "If its owner is never released, capture self weakly in the handler.",
    ]
    context.fail(
      Wording.paragraphs(
        "Expected every observer to be removed, but \(count) \(count == 1 ? "is" : "are") left.",
        Wording.list(own + direct), advice.compactMap { $0 }.joined(separator: " ")), at: site)
  }
}
