#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  // Dispatch's Swift API calls the system's C functions, which are out of reach from here. So it is
  // written anew on top of the replaced ones, which also pass on what is outside a simulation.

  extension DispatchQueue {
    @_silgen_name("upper_queue_async") @usableFromInline
    final func replacedAsync(
      _ group: DispatchGroup?, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
      _ work: @escaping Block
    ) {
      withBlock(work, qos, flags) { block in
        if let group {
          us_dispatch.group_async(systemObject(of: group), system, block)
        } else {
          us_dispatch.async(system, block)
        }
      }
    }

    @_silgen_name("upper_queue_async_item") @usableFromInline
    final func replacedAsync(_ item: DispatchWorkItem) { us_dispatch.async(system, item.block) }

    @_silgen_name("upper_queue_async_group_item") @usableFromInline
    final func replacedAsync(_ group: DispatchGroup, _ item: DispatchWorkItem) {
      us_dispatch.group_async(systemObject(of: group), system, item.block)
    }

    @_silgen_name("upper_queue_after") @usableFromInline
    final func replacedAfter(
      _ time: DispatchTime, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
      _ work: @escaping Block
    ) { withBlock(work, qos, flags) { us_dispatch.after(time.rawValue, system, $0) } }

    @_silgen_name("upper_queue_after_wall") @usableFromInline
    final func replacedAfter(
      _ time: DispatchWallTime, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
      _ work: @escaping Block
    ) { withBlock(work, qos, flags) { us_dispatch.after(time.rawValue, system, $0) } }

    @_silgen_name("upper_queue_after_item") @usableFromInline
    final func replacedAfter(_ time: DispatchTime, _ item: DispatchWorkItem) {
      us_dispatch.after(time.rawValue, system, item.block)
    }

    @_silgen_name("upper_queue_after_wall_item") @usableFromInline
    final func replacedAfter(_ time: DispatchWallTime, _ item: DispatchWorkItem) {
      us_dispatch.after(time.rawValue, system, item.block)
    }

    @_silgen_name("upper_queue_sync") @usableFromInline
    final func replacedSync<Value>(_ work: () throws -> Value) throws -> Value {
      try replacedSync([], work)
    }

    @_silgen_name("upper_queue_sync_flags") @usableFromInline
    final func replacedSync<Value>(_ flags: DispatchWorkItemFlags, _ work: () throws -> Value)
      throws -> Value
    {
      var result = Result<Value, any Error>.failure(CancellationError())
      BorrowedBody.borrow {
        result = Result(catching: work)
      } _: { body in
        withBlock({ body() }) {
          (flags.contains(.barrier) ? us_dispatch.barrier_sync : us_dispatch.sync)(system, $0)
        }
      }
      return try result.get()
    }

    @_silgen_name("upper_queue_sync_item") @usableFromInline
    final func replacedSync(_ item: DispatchWorkItem) { us_dispatch.sync(system, item.block) }

    @_silgen_name("upper_queue_apply") @usableFromInline
    static func replacedApply(_ count: Int, _ work: (Int) -> Void) {
      withoutActuallyEscaping(work) { work in
        let block: @convention(block) (Int) -> Void = work
        withExtendedLifetime(block) {
          us_dispatch.apply(count, nil, unsafeBitCast(block, to: UnsafeMutableRawPointer.self))
        }
      }
    }
  }

  extension DispatchGroup {
    @_silgen_name("upper_group_wait") @usableFromInline
    final func replacedWait() { _ = us_dispatch.group_wait(system, .max) }

    @_silgen_name("upper_group_wait_time") @usableFromInline
    final func replacedWait(_ time: DispatchTime) -> DispatchTimeoutResult {
      result(us_dispatch.group_wait(system, time.rawValue))
    }

    @_silgen_name("upper_group_wait_wall") @usableFromInline
    final func replacedWait(_ time: DispatchWallTime) -> DispatchTimeoutResult {
      result(us_dispatch.group_wait(system, time.rawValue))
    }

    @_silgen_name("upper_group_notify") @usableFromInline
    final func replacedNotify(
      _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags, _ queue: DispatchQueue,
      _ work: @escaping Block
    ) { withBlock(work, qos, flags) { us_dispatch.group_notify(system, queue.system, $0) } }

    @_silgen_name("upper_group_notify_item") @usableFromInline
    final func replacedNotify(_ queue: DispatchQueue, _ item: DispatchWorkItem) {
      us_dispatch.group_notify(system, queue.system, item.block)
    }
  }

  extension DispatchSemaphore {
    @_silgen_name("upper_semaphore_signal") @usableFromInline
    final func replacedSignal() -> Int { us_dispatch.signal(system) }

    @_silgen_name("upper_semaphore_wait") @usableFromInline
    final func replacedWait() { _ = us_dispatch.semaphore_wait(system, .max) }

    @_silgen_name("upper_semaphore_wait_time") @usableFromInline
    final func replacedWait(_ time: DispatchTime) -> DispatchTimeoutResult {
      result(us_dispatch.semaphore_wait(system, time.rawValue))
    }

    @_silgen_name("upper_semaphore_wait_wall") @usableFromInline
    final func replacedWait(_ time: DispatchWallTime) -> DispatchTimeoutResult {
      result(us_dispatch.semaphore_wait(system, time.rawValue))
    }
  }

  extension DispatchWorkItem {
    /// It is the one thing that the object holds.
    var block: UnsafeMutableRawPointer? {
      Unmanaged.passUnretained(self).toOpaque().load(
        fromByteOffset: 16, as: UnsafeMutableRawPointer?.self)
    }

    @_silgen_name("upper_item_wait") @usableFromInline
    final func replacedWait() { _ = us_dispatch.item_wait(block, .max) }

    @_silgen_name("upper_item_wait_time") @usableFromInline
    final func replacedWait(_ time: DispatchTime) -> DispatchTimeoutResult {
      result(us_dispatch.item_wait(block, time.rawValue))
    }

    @_silgen_name("upper_item_wait_wall") @usableFromInline
    final func replacedWait(_ time: DispatchWallTime) -> DispatchTimeoutResult {
      result(us_dispatch.item_wait(block, time.rawValue))
    }

    @_silgen_name("upper_item_notify") @usableFromInline
    final func replacedNotify(
      _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags, _ queue: DispatchQueue,
      _ work: @escaping Block
    ) { withBlock(work, qos, flags) { us_dispatch.item_notify(block, queue.system, $0) } }

    @_silgen_name("upper_item_notify_item") @usableFromInline
    final func replacedNotify(_ queue: DispatchQueue, _ item: DispatchWorkItem) {
      us_dispatch.item_notify(block, queue.system, item.block)
    }
  }

  /// A queue that targets the main one cannot be entered from there, so a job only acts as it.
  @_silgen_name("upper_precondition") @usableFromInline
  func replacedTest(_ condition: DispatchPredicate) -> Bool {
    struct Test { let call: (DispatchPredicate) -> Bool }
    if case .onQueue(let queue) = condition, let acted = us_this_thread().pointee.queue,
      sequence(first: SystemQueue(acted), next: \.target).contains(where: {
        $0.pointer == queue.system
      })
    {
      return true
    }
    return (systemFunction("$s8Dispatch25_dispatchPreconditionTestySbAA0A9PredicateOF") as Test)
      .call(condition)
  }

  @usableFromInline typealias Block = @convention(block) () -> Void

  extension DispatchObject {
    fileprivate var system: UnsafeMutableRawPointer? { systemObject(of: self) }
  }

  func withBlock(
    _ work: @escaping Block, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
    _ use: (UnsafeMutableRawPointer?) -> Void
  ) {
    let item =
      qos == .unspecified && flags.isEmpty
      ? nil : DispatchWorkItem(qos: qos, flags: flags, block: work)
    withExtendedLifetime(item) {
      use(item?.block ?? unsafeBitCast(work, to: UnsafeMutableRawPointer.self))
    }
  }

  private func result(_ code: Int) -> DispatchTimeoutResult { code == 0 ? .success : .timedOut }
#endif
