#if REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  /// Finds out how long XCTest really means to wait, when it runs a run loop for a tenth of a second.
  ///
  /// Where this cannot tell, the wait is still right, but takes ten steps for each second.
  enum XCTestWaits {
    private static let managerKey = "org.swift.XCTest.WaiterManager"
    private static let endsKey = "Understudy.XCTestWaits"
    /// XCTest waits for an `async` test for 30 days.
    private static let forever = Duration.seconds(30 * 86_400)

    /// The time that is left. The inner nil is a wait with no end.
    static func timeLeft(on timeline: Timeline) -> Duration?? {
      let (callers, storage) = (CallStack.current.addresses, Thread.current.threadDictionary)
      guard
        let stack = storage[managerKey].flatMap({ child("managedWaiterStack", of: $0) }) as? [Any],
        let waiter = stack.last.flatMap({ child("waiter", of: $0) }),
        let seconds = child("timeout", of: waiter) as? Double,
        callers.prefix(2).contains(where: isInXCTest)
      else { return nil }
      var ends = (storage[endsKey] as? [(waiter: AnyObject, end: Duration)] ?? []).prefix(
        stack.count)
      let length = Duration.microseconds((min(max(seconds, 0), 1e9) * 1e6).rounded())
      if ends.count < stack.count || ends.last?.waiter !== waiter as AnyObject {
        ends = ends.prefix(stack.count - 1) + [(waiter as AnyObject, timeline.elapsed + length)]
        storage[endsKey] = Array(ends)
      }
      return .some(length < forever ? ends.last.map { max($0.end - timeline.elapsed, .zero) } : nil)
    }

    /// Whether delayed work is XCTest's watchdog for such a wait, which would end it and so pass the test.
    static func isEndlessWatchdog(on queue: SystemQueue, after delay: Duration?) -> Bool {
      delay ?? .zero >= forever && queue.label == "org.swift.XCTest.XCTWaiter"
    }

    /// For a thread that was unwound out of a wait.
    static func forget() {
      for key in [managerKey, endsKey] { Thread.current.threadDictionary[key] = nil }
    }

    private static func child(_ name: String, of value: Any) -> Any? {
      Mirror(reflecting: value).descendant(name)
    }

    private static func isInXCTest(_ address: CodeAddress) -> Bool {
      var start: UInt = 0
      return us_image_of(UnsafeRawPointer(bitPattern: address.value), &start).map(
        String.init(cString:))?.contains("XCTest") == true
    }
  }
#endif
