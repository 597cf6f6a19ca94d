#if canImport(Darwin) || canImport(DarwinStandIn)
  #if canImport(Darwin)
    // Some SDKs declare `mach_task_self_` as a plain global variable.
    @preconcurrency import Darwin
  #else
    import DarwinStandIn
  #endif

  /// Reads thread states on Apple's systems.
  enum MachThreads {
    /// Every thread but the caller, or nil if the kernel refuses to list them.
    static func list() -> [TwoPassReader.Sample]? {
      let task = mach_task_self_
      var ports: thread_act_array_t?
      var count: mach_msg_type_number_t = 0
      guard task_threads(task, &ports, &count) == KERN_SUCCESS, let ports else { return nil }
      let threads = UnsafeBufferPointer(start: ports, count: Int(count))
      let caller = mach_thread_self()
      defer {
        for port in threads { mach_port_deallocate(task, port) }
        mach_port_deallocate(task, caller)
        let size = threads.count * MemoryLayout<thread_act_t>.stride
        vm_deallocate(task, vm_address_t(UInt(bitPattern: ports)), vm_size_t(size))
      }
      return threads.filter { $0 != caller }.map(sample)
    }

    private static func sample(_ port: thread_act_t) -> TwoPassReader.Sample {
      var info = thread_basic_info()
      let words = MemoryLayout<thread_basic_info>.size / MemoryLayout<integer_t>.size
      var count = mach_msg_type_number_t(words)
      let result = withUnsafeMutablePointer(to: &info) {
        $0.withMemoryRebound(to: integer_t.self, capacity: words) {
          thread_info(port, thread_flavor_t(THREAD_BASIC_INFO), $0, &count)
        }
      }
      let microseconds = [info.user_time, info.system_time].reduce(Int64(0)) {
        $0 + Int64($1.seconds) * 1_000_000 + Int64($1.microseconds)
      }
      // A thread that cannot be read is exiting, which is activity too.
      let isRunning =
        result != KERN_SUCCESS || info.run_state == TH_STATE_RUNNING
        || info.run_state == TH_STATE_UNINTERRUPTIBLE
      return TwoPassReader.Sample(
        thread: SleepingThread(id: UInt64(port), progress: UInt64(clamping: microseconds)),
        isRunning: isRunning)
    }
  }
#endif
