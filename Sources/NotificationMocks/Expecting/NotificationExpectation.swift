#if canImport(XCTest)
  import Foundation
  import NotificationSeams
  import UnderstudyCore
  import XCTest

  /// An `XCTestExpectation` that each matching notification fulfills, on any `NotificationObserver`.
  ///
  /// It observes from when it is made until it is released. Pass it to `wait(for:timeout:)` or
  /// `fulfillment(of:timeout:)`. `expectedFulfillmentCount` and `isInverted` work as usual.
  public final class NotificationExpectation: XCTestExpectation, @unchecked Sendable {
    // The token is the only state that this adds, and it has its own lock.
    private let token = Locked<NotificationToken?>(nil)

    /// Expects a notification of a name. The filter runs on the posting thread.
    public convenience init(
      _ name: Notification.Name, on center: any NotificationObserver, from sender: AnyObject? = nil,
      fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
      where filter: (@Sendable (Notification) -> Bool)? = nil
    ) {
      self.init(
        filter: NotificationFilter([name], from: sender, where: filter), on: center,
        at: CallSite(fileID, filePath, line))
    }

    /// Expects a typed notification. The filter runs on the posting thread.
    public convenience init<Payload>(
      _ key: NotificationKey<Payload>, on center: any NotificationObserver,
      from sender: AnyObject? = nil,
      fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
      where filter: (@Sendable (Payload) -> Bool)? = nil
    ) {
      self.init(
        filter: NotificationFilter(key, from: sender, where: filter), on: center,
        at: CallSite(fileID, filePath, line))
    }

    private init<Value>(
      filter: NotificationFilter<Value>, on center: any NotificationObserver, at site: CallSite
    ) {
      super.init(description: "\(filter.description) is posted")
      token.replace(
        with: center.spy(at: site) { [weak self] in
          if case .match = filter.verdict(on: $0) { self?.fulfill() }
        })
    }
  }
#endif
