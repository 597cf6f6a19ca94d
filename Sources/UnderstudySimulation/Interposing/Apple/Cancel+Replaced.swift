#if !REACHES_LIBRARIES
  import CUnderstudySimulation

  extension Task {
    /// The runtime runs a cancellation handler inside the task's lock.
    @_silgen_name("upper_task_cancel") @usableFromInline
    func replacedCancel() {
      withoutSwitchingJobs {
        withExtendedLifetime(self) {
          us_cancel(unsafeBitCast(self, to: UnsafeMutableRawPointer.self))
        }
      }
    }
  }
#endif
