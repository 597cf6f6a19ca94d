#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  /// Forwards the methods of `NSLock`, `NSRecursiveLock` and `NSCondition` to `locks.c`, so that they
  /// wait and switch by the same rules as the C library's locks.
  enum SwizzledLocks {
    static func receive(_ message: Message) -> Bool {
      let (purpose, lock) = (message.raw.pointee.purpose, message.raw.pointee.receiver)
      guard Carrier.onThisThread != nil else { return false }
      let timeout = message.selector.hasSuffix("Date:") ? message.delay(until: \.first) : nil
      switch purpose {
      case .takeLock:
        return message.answer(
          isTrue: us_acquire(lock, timeout?.nanoseconds ?? -1, tryToTake, take, release) == 0)
      case .tryLock:
        return message.answer(isTrue: us_acquire(lock, -1, tryToTake, nil, release) == 0)
      case .unlock:
        message.callOriginal()
        us_did_unlock(lock, false)
        return true
      default:
        return message.answer(
          isTrue: us_wait_for_signal(
            us_key_of_condition(lock), lock, timeout?.nanoseconds ?? -1, tryToTake, take, release))
      }
    }

    private static let tryToTake: us_lock_function = { pointer in
      RealWork.run {
        let lock = SwizzledLocks.lock(at: pointer)
        // A condition cannot be tried. It is free, or soon will be, unless a strand holds it.
        let isTaken =
          (lock as? NSLock)?.try() ?? (lock as? NSRecursiveLock)?.try()
          ?? (us_holder_of(pointer, nil) < 0 && lock?.lock() != nil)
        return isTaken ? 0 : EBUSY
      }
    }

    private static let take: us_lock_function = { pointer in
      RealWork.run { SwizzledLocks.lock(at: pointer)?.lock() } == nil ? EINVAL : 0
    }
    private static let release: us_lock_function = { pointer in
      RealWork.run { SwizzledLocks.lock(at: pointer)?.unlock() } == nil ? EINVAL : 0
    }

    private static func lock(at pointer: UnsafeMutableRawPointer) -> (any NSLocking)? {
      Unmanaged<AnyObject>.fromOpaque(pointer).takeUnretainedValue() as? any NSLocking
    }
  }
#endif
