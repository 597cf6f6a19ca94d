#if canImport(Darwin) || UNDERSTUDY_APPLE_STAND_IN
  import Foundation

  // On Apple's systems a block runs when its queue is ready, as it always does. It only takes the
  // simulation along, and time waits for the whole process.
  extension DispatchQueue {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name(
      "$sSo17OS_dispatch_queueC8DispatchE5async5group3qos5flags7executeySo0a1_b1_F0CSg_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF"
    )
    @usableFromInline final func replacedAsync(
      _ group: DispatchGroup?, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
      _ work: @escaping @convention(block) () -> Void
    ) {
      let turn = Member.current.map { Turn(of: $0.scheduler) }
      let item = DispatchWorkItem(qos: qos, flags: flags) { turn?.enter(work) ?? work() }
      if let group { async(group: group, execute: item) } else { async(execute: item) }
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name(
      "$sSo17OS_dispatch_queueC8DispatchE10asyncAfter8deadline3qos5flags7executeyAC0D4TimeV_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF"
    )
    @usableFromInline final func replacedAsyncAfter(
      _ deadline: DispatchTime, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
      _ work: @escaping @convention(block) () -> Void
    ) {
      replacedAsyncAfter(deadline, DispatchWorkItem(qos: qos, flags: flags, block: work))
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name(
      "$sSo17OS_dispatch_queueC8DispatchE10asyncAfter8deadline7executeyAC0D4TimeV_AC0D8WorkItemCtF")
    @usableFromInline final func replacedAsyncAfter(
      _ deadline: DispatchTime, _ item: DispatchWorkItem
    ) {
      let left =
        Duration.nanoseconds(deadline.uptimeNanoseconds)
        - .nanoseconds(DispatchTime.now().uptimeNanoseconds)
      guard let world = World.current else {
        // The form with a wall time is not replaced.
        return asyncAfter(wallDeadline: .now() + left.timeInterval, execute: item)
      }
      // Dispatch makes a work item's own members safe on any thread.
      let item = UncheckedSendable(item)
      world.timeline.dispatchScheduler.add(
        after: World.roundedUp(left), at: CallSite("", "", 0), options: .inOrder
      ) {
        item.value.isCancelled
      } action: {
        self.replacedAsync(nil, .unspecified, []) { item.value.perform() }
      }
    }
  }
#endif
