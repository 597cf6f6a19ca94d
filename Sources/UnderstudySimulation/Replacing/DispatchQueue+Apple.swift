#if canImport(Darwin)
  import Foundation

  // On Apple's systems a block runs when its queue is ready, as it always does. It only takes the
  // simulation along, and time waits for the whole process. The main queue's blocks are jobs of the
  // simulation, since they must keep their place among the main actor's.
  extension DispatchQueue {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name(
      "$sSo17OS_dispatch_queueC8DispatchE5async5group3qos5flags7executeySo0a1_b1_F0CSg_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF"
    )
    @usableFromInline final func replacedAsync(
      _ group: DispatchGroup?, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags,
      _ work: @escaping @convention(block) () -> Void
    ) {
      let member = Member.current
      if let member, SystemQueue(self).isMain {
        group?.enter()
        return member.scheduler.submit(to: .main, by: member.strand, isBarrier: false) {
          work()
          group?.leave()
        }
      }
      let turn = member.map { Turn(of: $0.scheduler) }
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
      guard let world = World.current else {
        // The form with a wall time is not replaced.
        let left = min(deadline.uptime - DispatchTime.now().uptime, .longestDelay)
        return asyncAfter(wallDeadline: .now() + left.timeInterval, execute: item)
      }
      let delay = world.delay(untilDispatchTime: deadline.uptimeNanoseconds)
      // Dispatch makes a work item's own members safe on any thread.
      let item = UncheckedSendable(item)
      world.timeline.dispatchScheduler.add(
        after: delay, at: CallSite("", "", 0), options: .inOrder
      ) {
        item.value.isCancelled
      } action: {
        self.replacedAsync(nil, .unspecified, []) { item.value.perform() }
      }
    }
  }

  // These stay real. The simulation only notes how a deadline was made, to know its exact delay.
  extension DispatchTime {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s8Dispatch0A4TimeV3nowACyFZ")
    @usableFromInline static func replacedNow() -> DispatchTime {
      let now = System.now.call()
      World.current?.noteDispatchTime(now.uptimeNanoseconds, base: 0, delta: 0)
      return now
    }

    fileprivate var uptime: Duration { .nanoseconds(uptimeNanoseconds) }

    fileprivate func noted(after base: DispatchTime) -> DispatchTime {
      guard self != .distantFuture, let world = World.current else { return self }
      // Apple's processors count in steps of up to 42 ns, which rounding takes out.
      let microseconds = ((uptime - base.uptime) / .microseconds(1)).rounded()
      world.noteDispatchTime(
        uptimeNanoseconds, base: base.uptimeNanoseconds,
        delta: Duration.microseconds(Int64(microseconds)).nanoseconds)
      return self
    }
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$s8Dispatch1poiyAA0A4TimeVAD_SdtF")
  @usableFromInline func replacedSum(_ time: DispatchTime, _ seconds: Double) -> DispatchTime {
    System.addSeconds.call(time, seconds).noted(after: time)
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$s8Dispatch1poiyAA0A4TimeVAD_AA0aB8IntervalOtF")
  @usableFromInline func replacedSum(_ time: DispatchTime, _ interval: DispatchTimeInterval)
    -> DispatchTime
  {
    System.addInterval.call(time, interval).noted(after: time)
  }

  private enum System {
    struct Now { let call: @Sendable () -> DispatchTime }
    struct AddSeconds { let call: @Sendable (DispatchTime, Double) -> DispatchTime }
    struct AddInterval { let call: @Sendable (DispatchTime, DispatchTimeInterval) -> DispatchTime }

    static let now: Now = systemFunction("$s8Dispatch0A4TimeV3nowACyFZ")
    static let addSeconds: AddSeconds = systemFunction("$s8Dispatch1poiyAA0A4TimeVAD_SdtF")
    static let addInterval: AddInterval = systemFunction(
      "$s8Dispatch1poiyAA0A4TimeVAD_AA0aB8IntervalOtF")
  }
#endif
