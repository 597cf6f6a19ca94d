#if canImport(ObjectiveC)
  import Foundation
  import ObjectiveC

  /// On Apple's systems `Timer` is Objective-C, so its method is replaced at run time.
  enum TimerSwizzler {
    private typealias Action = @convention(block) (AnyObject) -> Void
    private typealias Method =
      @convention(c) (
        UnsafeRawPointer, OpaquePointer, TimeInterval, Bool, @escaping Action
      ) -> AnyObject

    static func install() {
      let selector = sel_registerName("scheduledTimerWithTimeInterval:repeats:block:")
      guard let method = class_getClassMethod(Timer.self, selector) else { return }
      let replacement: Method = { _, _, interval, repeats, action in
        // A timer calls its block on the thread that made it.
        let action = UncheckedSendable(action)
        return Timer.scheduledWhereverCalled(interval, repeats: repeats) { action.value($0) }
      }
      method_setImplementation(method, unsafeBitCast(replacement, to: IMP.self))
    }
  }
#endif
