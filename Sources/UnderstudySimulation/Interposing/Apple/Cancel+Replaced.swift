#if !REACHES_LIBRARIES
  import CUnderstudySimulation

  extension Task {
    /// The runtime runs a cancellation handler inside the task's lock.
    @_silgen_name("upper_task_cancel") @usableFromInline
    func replacedCancel() {
      let (thread, before) = (us_this_thread(), us_this_thread().pointee.must_not_switch)
      thread.pointee.must_not_switch = true
      withExtendedLifetime(self) {
        us_cancel(unsafeBitCast(self, to: UnsafeMutableRawPointer.self))
      }
      thread.pointee.must_not_switch = before
    }
  }
#endif
