import CUnderstudySimulation

extension Task where Success == Never, Failure == Never {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$sScTss5NeverORszABRs_rlE5sleep11nanosecondsys6UInt64V_tYaKFZ")
  @usableFromInline static func replacedSleep(nanoseconds: UInt64) async throws {
    let delay =
      nanoseconds < 1 << 62 ? Duration(nanoseconds: Int64(nanoseconds)) : .nanoseconds(nanoseconds)
    guard let left = try await System.sleep(for: delay, tolerance: nil) else { return }
    try await System.sleepInRealTime(for: left) {
      try await System.sleepForNanoseconds.call(
        left == delay ? nanoseconds : UInt64(clamping: left.nanoseconds))
    }
  }

  /// This deprecated form ignores cancellation.
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$sScTss5NeverORszABRs_rlE5sleepyys6UInt64VYaFZ")
  @usableFromInline static func replacedUncancellableSleep(_ nanoseconds: UInt64) async {
    guard World.current != nil else { return await System.uncancellableSleep.call(nanoseconds) }
    _ = await Task<Void, any Error> { try await replacedSleep(nanoseconds: nanoseconds) }.result
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name(
    "$sScTss5NeverORszABRs_rlE5sleep5until9tolerance5clocky7InstantQyd___8DurationQyd__Sgqd__tYaKs5ClockRd__lFZ"
  )
  @usableFromInline static func replacedSleep<C: Clock>(
    until deadline: C.Instant, tolerance: C.Duration?, clock: C
  ) async throws {
    try await clock.sleepWhereverCalled(until: deadline, tolerance: tolerance)
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$sScTss5NeverORszABRs_rlE5yieldyyYaFZ")
  @usableFromInline static func replacedYield() async {
    guard SimulationContext.current?.asTask != nil else { return await System.yield.call() }
    await Gate.shared.yield()
  }
}

extension Clock {
  /// Sleeps in virtual time if this is a system clock in a simulation, and otherwise as it would.
  func sleepWhereverCalled(until deadline: Instant, tolerance: Duration?) async throws {
    guard Self.self == ContinuousClock.self || Self.self == SuspendingClock.self else {
      return try await systemSleep(until: deadline, tolerance: tolerance)
    }
    // Both clocks count in `Swift.Duration`.
    let delay = unsafeBitCast(now.duration(to: deadline), to: Swift.Duration.self)
    let slack = unsafeBitCast(tolerance, to: Swift.Duration?.self)
    guard let left = try await System.sleep(for: delay, tolerance: slack) else { return }
    try await System.sleepInRealTime(for: left) {
      let end = left == delay ? deadline : now.advanced(by: unsafeBitCast(left, to: Duration.self))
      try await systemSleep(until: end, tolerance: tolerance)
    }
  }

  private func systemSleep(until deadline: Instant, tolerance: Duration?) async throws {
    // A generic function takes its values by address, and then its type and conformance.
    let values = (Address(of: deadline), Address(of: tolerance), Address(of: self))
    let (type, conformance) = unsafeBitCast(
      Self.self as any Clock.Type, to: (UnsafeRawPointer, UnsafeRawPointer).self)
    defer { withExtendedLifetime(values) {} }
    try await System.sleepOnClock.call(
      values.0.pointer, values.1.pointer, values.2.pointer, type, conformance)
  }
}

extension Clock {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss5ClockP5sleep5until9tolerancey7InstantQz_8DurationQzSgtYaKFTj")
  @usableFromInline func replacedGenericSleep(_ deadline: Instant, _ within: Duration?) async throws
  {
    try await sleepWhereverCalled(until: deadline, tolerance: within)
  }
}

extension ContinuousClock {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15ContinuousClockV5sleep5until9toleranceyAB7InstantV_s8DurationVSgtYaKF")
  @usableFromInline func replacedSleep(until deadline: Instant, within: Duration?) async throws {
    try await sleepWhereverCalled(until: deadline, tolerance: within)
  }
}

extension SuspendingClock {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15SuspendingClockV5sleep5until9toleranceyAB7InstantV_s8DurationVSgtYaKF")
  @usableFromInline func replacedSleep(until deadline: Instant, within: Duration?) async throws {
    try await sleepWhereverCalled(until: deadline, tolerance: within)
  }
}

private final class Address<Value> {
  let pointer = UnsafeMutablePointer<Value>.allocate(capacity: 1)

  init(of value: Value) { pointer.initialize(to: value) }

  deinit { pointer.deinitialize(count: 1).deallocate() }
}

private enum System {
  typealias Pointer = UnsafeRawPointer
  struct SleepForNanoseconds { let call: @Sendable (UInt64) async throws -> Void }
  struct UncancellableSleep { let call: @Sendable (UInt64) async -> Void }
  struct SleepOnClock {
    let call: @Sendable (Pointer, Pointer, Pointer, Pointer, Pointer) async throws -> Void
  }
  struct Yield { let call: @Sendable () async -> Void }

  // The ending "Tu" names the form in which an async function is passed around.
  private static let task = "$sScTss5NeverORszABRs_rlE5"
  static let sleepForNanoseconds: SleepForNanoseconds = systemFunction(
    task + "sleep11nanosecondsys6UInt64V_tYaKFZTu")
  static let uncancellableSleep: UncancellableSleep = systemFunction(
    task + "sleepyys6UInt64VYaFZTu")
  static let sleepOnClock: SleepOnClock = systemFunction(
    task + "sleep5until9tolerance5clocky7InstantQyd___8DurationQyd__Sgqd__tYaKs5ClockRd__lFZTu")
  static let yield: Yield = systemFunction(task + "yieldyyYaFZTu")

  /// Sleeps in virtual time. Returns how much is left to sleep in real time, if anything is.
  static func sleep(for delay: Duration, tolerance: Duration?) async throws -> Duration? {
    guard let sleep = Sleep(for: delay, tolerance: tolerance) else { return delay }
    guard delay >= .nanosecond, !Task.isCancelled else {
      // Even a sleep that does not wait lets the others run, or a loop of them could not be stopped.
      if SimulationContext.current?.asTask != nil { await Gate.shared.yield() }
      try Task.checkCancellation()
      return nil
    }
    do {
      try await withTaskCancellationHandler {
        try await withUnsafeThrowingContinuation(sleep.begin)
      } onCancel: {
        sleep.cancel()
      }
      return nil
    } catch let outlasted as Sleep.Outlasted {
      return outlasted.timeLeft
    }
  }

  static func sleepInRealTime(for delay: Duration, _ sleep: () async throws -> Void) async throws {
    us_note_real_delay(delay.nanoseconds)
    let record = us_static_of_task()
    if let record { us_count_sleepers(record, 1) }
    defer { if let record { us_count_sleepers(record, -1) } }
    try await sleep()
  }
}
