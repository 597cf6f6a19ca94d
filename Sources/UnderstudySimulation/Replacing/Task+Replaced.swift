import CUnderstudySimulation

extension Task where Success == Never, Failure == Never {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$sScTss5NeverORszABRs_rlE5sleep11nanosecondsys6UInt64V_tYaKFZ")
  @usableFromInline static func replacedSleep(nanoseconds: UInt64) async throws {
    guard let world = World.current else {
      return try await System.countingSleep { try await System.sleep.call(nanoseconds) }
    }
    try await world.sleep(until: world.timeline.elapsed + .nanoseconds(nanoseconds), tolerance: nil)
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
    guard Member.current is SimulatedTask else { return await System.yield.call() }
    await Gate.shared.yield()
  }
}

extension Clock {
  /// Sleeps in virtual time if this is a system clock in a simulation, and otherwise as it would.
  func sleepWhereverCalled(until deadline: Instant, tolerance: Duration?) async throws {
    if let world = World.current, let start = simulatedStart(in: world),
      let time = start.duration(to: deadline) as? Swift.Duration
    {
      return try await world.sleep(until: time, tolerance: tolerance as? Swift.Duration)
    }
    // A generic function takes its values by address, and then its type and conformance.
    let values = (Address(of: deadline), Address(of: tolerance), Address(of: self))
    let (type, conformance) = unsafeBitCast(
      Self.self as any Clock.Type, to: (UnsafeRawPointer, UnsafeRawPointer).self)
    defer { withExtendedLifetime(values) {} }
    try await System.countingSleep(if: Self.self != TimelineClock.self) {
      try await System.sleepOnClock.call(
        values.0.pointer, values.1.pointer, values.2.pointer, type, conformance)
    }
  }
}

private final class Address<Value> {
  let pointer = UnsafeMutablePointer<Value>.allocate(capacity: 1)

  init(of value: Value) { pointer.initialize(to: value) }

  deinit { pointer.deinitialize(count: 1).deallocate() }
}

private enum System {
  typealias Pointer = UnsafeRawPointer
  struct Sleep { let call: @Sendable (UInt64) async throws -> Void }
  struct UncancellableSleep { let call: @Sendable (UInt64) async -> Void }
  struct SleepOnClock {
    let call: @Sendable (Pointer, Pointer, Pointer, Pointer, Pointer) async throws -> Void
  }
  struct Yield { let call: @Sendable () async -> Void }

  // The ending "Tu" names the form in which an async function is passed around.
  private static let task = "$sScTss5NeverORszABRs_rlE5"
  static let sleep: Sleep = systemFunction(task + "sleep11nanosecondsys6UInt64V_tYaKFZTu")
  static let uncancellableSleep: UncancellableSleep = systemFunction(
    task + "sleepyys6UInt64VYaFZTu")
  static let sleepOnClock: SleepOnClock = systemFunction(
    task + "sleep5until9tolerance5clocky7InstantQyd___8DurationQyd__Sgqd__tYaKs5ClockRd__lFZTu")
  static let yield: Yield = systemFunction(task + "yieldyyYaFZTu")

  static func countingSleep(if isReal: Bool = true, _ sleep: () async throws -> Void) async throws {
    Scheduler.realSleeps.withLock { $0 += isReal ? 1 : 0 }
    defer { Scheduler.realSleeps.withLock { $0 -= isReal ? 1 : 0 } }
    try await sleep()
  }
}
