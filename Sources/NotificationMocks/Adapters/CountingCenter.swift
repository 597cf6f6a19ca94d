#if _runtime(_ObjC) || compiler(<6.3)
  import Foundation
  import UnderstudyCore

  /// A real center that counts its observers, where the methods that add them can be overridden.
  // Unchecked as its superclass is. `observers` has a lock of its own.
  final class CountingCenter: NotificationCenter, @unchecked Sendable {
    static let canCount = true

    /// Foundation on Linux waits for the main queue even if the post is made on it. This is a value
    /// and not an `#if`, so that the code for it is compiled on Apple's platforms too.
    private static var deadlocksOnMainQueue: Bool {
      #if _runtime(_ObjC)
        false
      #else
        true
      #endif
    }

    let observers = DirectObservers()

    static func make() -> CountingCenter { CountingCenter() }

    override func addObserver(
      forName name: Notification.Name?, object: Any?, queue: OperationQueue?,
      using block: @escaping @Sendable (Notification) -> Void
    ) -> any NSObjectProtocol {
      var (ownQueue, ownBlock) = (queue, block)
      if Self.deadlocksOnMainQueue, queue === OperationQueue.main {
        ownQueue = nil
        ownBlock = { post in
          // The posting thread waits meanwhile.
          let post = UncheckedSendable(post)
          if MainThread.isCurrent { return block(post.value) }
          DispatchQueue.main.sync { block(post.value) }
        }
      }
      let token = super.addObserver(forName: name, object: object, queue: ownQueue, using: ownBlock)
      // Foundation may have registered the token through the method with a selector.
      observers.remove(token, of: nil, from: nil)
      observers.add(token, of: name, from: object)
      return token
    }

    #if _runtime(_ObjC)
      override func addObserver(
        _ observer: Any, selector: Selector, name: Notification.Name?, object: Any?
      ) {
        super.addObserver(observer, selector: selector, name: name, object: object)
        observers.add(observer as AnyObject, of: name, from: object)
      }
    #endif

    override func removeObserver(_ observer: Any) {
      super.removeObserver(observer)
      observers.remove(observer, of: nil, from: nil)
    }

    override func removeObserver(_ observer: Any, name: Notification.Name?, object: Any?) {
      super.removeObserver(observer, name: name, object: object)
      observers.remove(observer, of: name, from: object)
    }
  }
#endif
