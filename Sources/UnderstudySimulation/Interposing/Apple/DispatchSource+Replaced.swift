#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  extension DispatchSource {
    @_silgen_name("upper_source_make_timer") @usableFromInline
    static func replacedMakeTimer(_ flags: TimerFlags, _ queue: DispatchQueue?)
      -> any DispatchSourceTimer
    {
      us_take(UInt32(US_TOOK_TIMER))
      guard let world = World.current else { return System.makeTimer.call(flags, queue) }
      let source = System.makeTimer.call(flags, nil)
      if let address = source.system {
        var state = us_source_state()
        (state.source, state.queue, state.kind) = (address, queue.flatMap(systemObject), .timer)
        world.sources.add(state)
        world.sources.end(address, with: source as AnyObject)
      }
      return source
    }
  }

  extension DispatchSourceProtocol {
    fileprivate typealias Setter =
      @convention(c) (UnsafeMutableRawPointer?, UnsafeMutableRawPointer?) -> Void

    fileprivate var system: UnsafeMutableRawPointer? {
      systemObject(of: unsafeDowncast(self as AnyObject, to: DispatchObject.self))
    }

    @_silgen_name("upper_source_on_event") @usableFromInline
    func replacedOnEvent(_ qos: DispatchQoS, _ flags: DispatchWorkItemFlags, _ work: Block?) {
      set(us_dispatch.on_event, work, qos, flags)
    }

    @_silgen_name("upper_source_on_event_item") @usableFromInline
    func replacedOnEvent(_ item: DispatchWorkItem) { set(us_dispatch.on_event, item.block) }

    @_silgen_name("upper_source_on_cancel") @usableFromInline
    func replacedOnCancel(_ qos: DispatchQoS, _ flags: DispatchWorkItemFlags, _ work: Block?) {
      set(us_dispatch.on_cancel, work, qos, flags)
    }

    @_silgen_name("upper_source_on_cancel_item") @usableFromInline
    func replacedOnCancel(_ item: DispatchWorkItem) { set(us_dispatch.on_cancel, item.block) }

    @_silgen_name("upper_source_on_registration") @usableFromInline
    func replacedOnRegistration(_ qos: DispatchQoS, _ flags: DispatchWorkItemFlags, _ work: Block?)
    { set(us_dispatch.on_registration, work, qos, flags) }

    @_silgen_name("upper_source_on_registration_item") @usableFromInline
    func replacedOnRegistration(_ item: DispatchWorkItem) {
      set(us_dispatch.on_registration, item.block)
    }

    @_silgen_name("upper_source_resume") @usableFromInline
    func replacedResume() { us_dispatch.resume(system) }

    @_silgen_name("upper_source_suspend") @usableFromInline
    func replacedSuspend() { us_dispatch.suspend(system) }

    @_silgen_name("upper_source_activate") @usableFromInline
    func replacedActivate() { us_dispatch.activate(system) }

    @_silgen_name("upper_source_cancel") @usableFromInline
    func replacedCancel() { us_dispatch.cancel(system) }

    @_silgen_name("upper_source_data") @usableFromInline
    func replacedData() -> UInt { us_dispatch.data(system) }

    private func set(
      _ setter: Setter, _ work: Block?, _ qos: DispatchQoS, _ flags: DispatchWorkItemFlags
    ) {
      if let work { withBlock(work, qos, flags) { set(setter, $0) } } else { setter(system, nil) }
    }

    private func set(_ setter: Setter, _ block: UnsafeMutableRawPointer?) {
      if let world = World.current, system.flatMap(world.sources.data) == nil {
        world.failBecauseReal("A dispatch source that is no timer of the simulation's")
      }
      setter(system, block)
    }
  }

  extension DispatchSourceTimer {
    @_silgen_name("upper_timer_schedule") @usableFromInline
    func replacedSchedule(
      _ time: DispatchTime, _ interval: DispatchTimeInterval, _ leeway: DispatchTimeInterval
    ) { us_dispatch.set_timer(system, time.rawValue, interval.count, leeway.count) }

    @_silgen_name("upper_timer_schedule_wall") @usableFromInline
    func replacedSchedule(
      _ time: DispatchWallTime, _ interval: DispatchTimeInterval, _ leeway: DispatchTimeInterval
    ) { us_dispatch.set_timer(system, time.rawValue, interval.count, leeway.count) }

    @_silgen_name("upper_timer_schedule_seconds") @usableFromInline
    func replacedSchedule(_ time: DispatchTime, _ seconds: Double, _ leeway: DispatchTimeInterval) {
      us_dispatch.set_timer(system, time.rawValue, wholeNanoseconds(seconds * 1e9), leeway.count)
    }

    @_silgen_name("upper_timer_schedule_wall_seconds") @usableFromInline
    func replacedSchedule(
      _ time: DispatchWallTime, _ seconds: Double, _ leeway: DispatchTimeInterval
    ) {
      us_dispatch.set_timer(system, time.rawValue, wholeNanoseconds(seconds * 1e9), leeway.count)
    }
  }

  extension DispatchTimeInterval {
    /// In nanoseconds.
    fileprivate var count: UInt64 {
      if case .seconds(let count) = self { return wholeNanoseconds(Double(count) * 1e9) }
      if case .milliseconds(let count) = self { return wholeNanoseconds(Double(count) * 1e6) }
      if case .microseconds(let count) = self { return wholeNanoseconds(Double(count) * 1e3) }
      if case .nanoseconds(let count) = self { return UInt64(clamping: count) }
      return .max
    }
  }

  /// The largest number stands for never.
  private func wholeNanoseconds(_ count: Double) -> UInt64 {
    count < 9e18 ? UInt64(max(count, 0)) : .max
  }

  private enum System {
    struct MakeTimer {
      let call: @Sendable (DispatchSource.TimerFlags, DispatchQueue?) -> any DispatchSourceTimer
    }

    #if canImport(Darwin)
      static let makeTimer: MakeTimer = systemFunction(
        "$sSo18OS_dispatch_sourceC8DispatchE15makeTimerSource5flags5queueSo0a1_b1_C6_timer_pAbCE0F5FlagsV_So0a1_b1_I0CSgtFZ"
      )
    #else
      static let makeTimer: MakeTimer = systemFunction(
        "$s8Dispatch0A6SourceC09makeTimerB05flags5queueAA0abD0_pAC0D5FlagsV_AA0A5QueueCSgtFZ")
    #endif
  }
#endif
