import Foundation
import NotificationSeams
import UnderstudyCore

extension MockNotificationCenter {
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
}
