extension Clock {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss5ClockP3now7InstantQzvgTj")
  @usableFromInline func replacedGenericNow() -> Instant { nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss5ClockP5sleep5until9tolerancey7InstantQz_8DurationQzSgtYaKFTj")
  @usableFromInline func replacedGenericSleep(_ deadline: Instant, _ within: Duration?) async throws
  {
    try await sleepWhereverCalled(until: deadline, tolerance: within)
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss5ClockPsE7measurey8DurationQzyyKXEKF")
  @usableFromInline func replacedMeasure(_ work: () throws -> Void) rethrows -> Duration {
    let start = nowWhereverCalled
    try work()
    return start.duration(to: nowWhereverCalled)
  }

  @_silgen_name("us_system_clock_now")
  private func systemNow() -> Instant

  fileprivate var nowWhereverCalled: Instant {
    guard let world = World.current, let start = simulatedStart(in: world),
      let elapsed = world.timeline.elapsed as? Duration
    else { return systemNow() }
    return start.advanced(by: elapsed)
  }

  /// Nil if this is not one of the system's clocks.
  func simulatedStart(in world: World) -> Instant? {
    if Self.self == ContinuousClock.self { return world.continuousStart as? Instant }
    return Self.self == SuspendingClock.self ? world.suspendingStart as? Instant : nil
  }
}

extension ContinuousClock {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15ContinuousClockV3nowAB7InstantVvg")
  @usableFromInline func replacedNow() -> Instant { nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15ContinuousClockV3nowAB7InstantVvgZ")
  @usableFromInline static func replacedNow() -> Instant { Self().nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15ContinuousClockV5sleep5until9toleranceyAB7InstantV_s8DurationVSgtYaKF")
  @usableFromInline func replacedSleep(until deadline: Instant, within: Duration?) async throws {
    try await sleepWhereverCalled(until: deadline, tolerance: within)
  }
}

extension ContinuousClock.Instant {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15ContinuousClockV7InstantV3nowADvgZ")
  @usableFromInline static func replacedNow() -> Self { ContinuousClock().nowWhereverCalled }
}

extension SuspendingClock {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15SuspendingClockV3nowAB7InstantVvg")
  @usableFromInline func replacedNow() -> Instant { nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15SuspendingClockV3nowAB7InstantVvgZ")
  @usableFromInline static func replacedNow() -> Instant { Self().nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15SuspendingClockV5sleep5until9toleranceyAB7InstantV_s8DurationVSgtYaKF")
  @usableFromInline func replacedSleep(until deadline: Instant, within: Duration?) async throws {
    try await sleepWhereverCalled(until: deadline, tolerance: within)
  }
}

extension SuspendingClock.Instant {
  @inline(never) @_semantics("optimize.no.crossmodule")
  @_silgen_name("$ss15SuspendingClockV7InstantV3nowADvgZ")
  @usableFromInline static func replacedNow() -> Self { SuspendingClock().nowWhereverCalled }
}
