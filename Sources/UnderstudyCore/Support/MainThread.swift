import Foundation

/// Tells whether code is running where the main actor runs.
package enum MainThread {
  /// On Linux the main queue may be served by any thread, so the queue is asked as well.
  package static var isCurrent: Bool {
    DispatchQueue.getSpecific(key: key.value) != nil || isFirstThread
  }

  /// On Linux `Thread.isMainThread` makes two system calls, so each thread asks only once.
  private static var isFirstThread: Bool {
    let (yes, no) = (1, 2)
    guard let answerKey else { return Thread.isMainThread }
    if let answer = pthread_getspecific(answerKey) { return Int(bitPattern: answer) == yes }
    let isMain = Thread.isMainThread
    pthread_setspecific(answerKey, UnsafeRawPointer(bitPattern: isMain ? yes : no))
    return isMain
  }

  private static let answerKey: pthread_key_t? = {
    var key = pthread_key_t()
    return pthread_key_create(&key, nil) == 0 ? key : nil
  }()

  // The key is only an identity; it has no state to guard.
  private static let key: UncheckedSendable<DispatchSpecificKey<Bool>> = {
    let key = DispatchSpecificKey<Bool>()
    DispatchQueue.main.setSpecific(key: key, value: true)
    return UncheckedSendable(key)
  }()

  /// Runs `action` on the main queue and waits for it. Returns false, without ever running it, if
  /// the queue stays blocked for `limit`.
  package static func run(within limit: Duration, _ action: @escaping () -> Void) -> Bool {
    let unclaimed = Locked<(() -> Void)?>(action)
    let finished = DispatchSemaphore(value: 0)
    // A task, unlike a block, takes the current test along.
    Task { @MainActor in
      unclaimed.replace(with: nil)?()
      finished.signal()
    }
    if finished.wait(timeout: .after(limit)) == .success { return true }
    if unclaimed.replace(with: nil) != nil { return false }
    finished.wait()
    return true
  }
}
