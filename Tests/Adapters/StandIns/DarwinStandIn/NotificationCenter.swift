// Only for `.ci/apple`. This hides Linux's class, whose methods cannot be overridden. Nothing runs.

#if _runtime(_ObjC)
  @_exported import Foundation
  import ObjectiveC

  open class NotificationCenter: NSObject, @unchecked Sendable {
    open class var `default`: NotificationCenter { NotificationCenter() }

    open func post(_ notification: Notification) {}
    open func post(name: Notification.Name, object: Any?, userInfo: [AnyHashable: Any]? = nil) {}

    @discardableResult
    open func addObserver(
      forName name: Notification.Name?, object: Any?, queue: OperationQueue?,
      using block: @escaping @Sendable (Notification) -> Void
    ) -> any NSObjectProtocol { self }

    open func addObserver(
      _ observer: Any, selector: Selector, name: Notification.Name?, object: Any?
    ) {}

    open func removeObserver(_ observer: Any) {}
    open func removeObserver(_ observer: Any, name: Notification.Name?, object: Any?) {}
  }
#endif
