#if !_runtime(_ObjC) && compiler(>=6.3)
  import Foundation
  @_spi(SwiftCorelibsFoundation) import FoundationEssentials
  import UnderstudyCore

  /// A real center that counts its observers, in the open-source Foundation since Swift 6.3.
  ///
  /// Every observer is added through `_addObserver`, which another module may not override. So this
  /// class puts its own method into that slot of its own method table. No other center is affected.
  // Unchecked as its superclass is. `observers` has a lock of its own. It is neither internal nor
  // final, so that the optimizer leaves `addCountedObserver` in the table.
  package class CountingCenter: NotificationCenter, @unchecked Sendable {
    /// False if Foundation has changed, so that `observers` stays empty.
    static let canCount: Bool = RealWork.run { overrideAddObserver() }

    let observers = DirectObservers()

    static func make() -> CountingCenter {
      _ = canCount
      return CountingCenter()
    }

    /// It must stay the only method that this class adds to the table, which makes it the last.
    package func addCountedObserver<Message>(
      _ name: String?, object: Any?, using block: @escaping @Sendable (Message) -> Void
    ) -> _NotificationObserverToken {
      // The center releases the closure when the observer is removed, and this with it.
      let lifetime = Locked(())
      observers.add(lifetime, of: name.map { Notification.Name($0) })
      let isSpy = DirectObservers.isSpying
      return super._addObserver(name, object: object) { (message: Message) in
        withExtendedLifetime(lifetime) {
          if isSpy { block(message) } else { MainOperationQueue.makeCurrent { block(message) } }
        }
      }
    }

    private static func overrideAddObserver() -> Bool {
      let symbol =
        "$s20FoundationEssentials18NotificationCenterC12_addObserver_6object5using"
        + "AC01_cF5TokenVSSSg_ypSgyxYbctlF"
      let (own, inherited) = (
        metadataWords(of: CountingCenter.self), metadataWords(of: NotificationCenter.self)
      )
      // This class adds two words: the offset of `observers`, and then its method.
      guard own.count == inherited.count + 2, let original = dlsym(nil, symbol),
        let slot = own.firstIndex(of: UInt(bitPattern: original))
      else { return false }
      own[slot] = own[own.count - 1]
      let probe = CountingCenter()
      let token = probe.addObserver(forName: nil, object: nil, queue: nil) { _ in }
      let wasCounted = probe.observers.names(since: 0).count == 1
      probe.removeObserver(token)
      return wasCounted && probe.observers.names(since: 0).isEmpty
    }
  }

  /// Lets an observer with `queue: .main` hear a post from the main actor at once, as on iOS.
  ///
  /// Foundation does that only if `OperationQueue.current` is the main queue. Where another thread
  /// than the first serves the main actor it is nil, and the post would wait for itself.
  private enum MainOperationQueue {
    static func makeCurrent(during body: () -> Void) {
      guard MainThread.isCurrent, !Thread.isMainThread, let key = currentQueueKey else {
        return body()
      }
      let before = pthread_getspecific(key)
      pthread_setspecific(key, Unmanaged.passUnretained(OperationQueue.main).toOpaque())
      defer { pthread_setspecific(key, before) }
      body()
    }

    /// The thread-specific key of `OperationQueue.current`: the one that holds an operation's queue.
    private static let currentQueueKey: pthread_key_t? = RealWork.run {
      let (queue, found) = (OperationQueue(), Locked<pthread_key_t?>(nil))
      // A serial queue gets a thread even when the shared ones are all blocked.
      let underlying = DispatchQueue(label: "Understudy.MainOperationQueue")
      queue.underlyingQueue = underlying
      queue.addOperation {
        let address = Unmanaged.passUnretained(queue).toOpaque()
        found.replace(with: (0..<1024).first { pthread_getspecific($0) == address })
      }
      withExtendedLifetime(underlying) { queue.waitUntilAllOperationsAreFinished() }
      return found.value
    }
  }
#endif
