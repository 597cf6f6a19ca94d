import Foundation

/// What the code inside one simulation sees in place of the real clocks and the real randomness.
final class World: Sendable, SimulatedTest, TimelineOwner {
  private struct State {
    var continuousStart: ContinuousClock.Instant?
    var suspendingStart: SuspendingClock.Instant?
    /// The elapsed time that each of Dispatch's recent times stands for.
    var dispatchTimes: [UInt64: Duration] = [:]
    var random: SeededGenerator?
    var identifiers = SeededGenerator(seed: 0)
  }

  let scheduler: Scheduler
  let timeline: Timeline
  let testRun: TestRun?
  private let state = Locked(State())

  static var current: World? { Member.current?.world }

  init(start: Date, limits: Limits, choices: Choices?, at site: CallSite) {
    scheduler = Scheduler(choices: choices)
    testRun = TestRun.scoped
    timeline = Timeline(
      start: start, limits: limits,
      runtime: SimulatedRuntime(scheduler, reporter: FailureReporter("Simulation", at: site)),
      choices: choices)
    scheduler.world = self
  }

  var test: TestIdentity { timeline.reporter.test }

  func makeRuntime(reporter: FailureReporter) -> any Runtime {
    reporter.hint(
      "This Timeline was made inside a simulation, whose sleeps and dates it does not move. "
        + "Use Simulation.timeline.")
    return SimulatedRuntime(scheduler, reporter: reporter)
  }

  /// The clocks go on from their real reading, so an instant from before the simulation is past.
  var continuousStart: ContinuousClock.Instant { start(\.continuousStart) { .now } }

  var suspendingStart: SuspendingClock.Instant { start(\.suspendingStart) { .now } }

  func sleep(until time: Duration, tolerance: Duration?) async throws {
    // Even a sleep that does not wait lets the others run, or a loop of them could not be stopped.
    if Task.isCancelled || time <= timeline.elapsed { await yield() }
    try await timeline.clock.beginSleep(until: .init(offset: time), tolerance: tolerance)?.outcome()
      .get()
  }

  func yield() async { if Member.current is SimulatedTask { await Gate.shared.yield() } }

  /// Dispatch's times stay real, since real things wait for them. Noting how each was made tells
  /// the exact delay that it stands for.
  func noteDispatchTime(_ time: UInt64, base: UInt64, delta: Int64) {
    let now = timeline.elapsed
    state.withLock { state in
      guard let start = base == 0 ? now : state.dispatchTimes[base] else { return }
      if state.dispatchTimes.count == 4096 { state.dispatchTimes = [base: start] }
      state.dispatchTimes[time] = start + .nanoseconds(delta)
    }
  }

  func delay(untilDispatchTime time: UInt64) -> Duration {
    guard time != .max else { return .never }
    if let due = state.withLock({ $0.dispatchTimes[time] }) {
      return max(due - timeline.elapsed, .zero)
    }
    // A wall time counts down from the largest number.
    let isWallTime = Int64(bitPattern: time) < 0
    let uptime = Duration.nanoseconds(DispatchTime.now().uptimeNanoseconds)
    let now = isWallTime ? Duration.reading(CLOCK_REALTIME) ?? .zero : uptime
    return Self.roundedUp(.nanoseconds(isWallTime ? 0 &- time : time) - now)
  }

  /// Gives back the real time that has passed since a deadline was worked out.
  static func roundedUp(_ delay: Duration) -> Duration {
    max(.milliseconds((delay / .milliseconds(1)).rounded(.up)), .zero)
  }

  func fillWithRandomBytes(_ bytes: UnsafeMutableRawBufferPointer) {
    let new = state.value.random == nil ? timeline.makeGenerator(label: "random numbers") : nil
    state.withLock { state in
      var random = state.random ?? new ?? SeededGenerator(seed: 0)
      for index in bytes.indices { bytes[index] = UInt8(truncatingIfNeeded: random.next()) }
      state.random = random
    }
  }

  /// Nil outside exploration, where tests that run side by side count on their UUIDs to differ.
  func seededUUID() -> UUID? {
    guard timeline.choices != nil else { return nil }
    let bits = state.withLock { ($0.identifiers.next(), $0.identifiers.next()) }
    var bytes = unsafeBitCast(bits, to: uuid_t.self)
    // Version 4, as the real ones are.
    (bytes.6, bytes.8) = (bytes.6 & 0x0F | 0x40, bytes.8 & 0x3F | 0x80)
    return UUID(uuid: bytes)
  }

  private func start<Instant>(_ path: WritableKeyPath<State, Instant?>, now: () -> Instant)
    -> Instant
  {
    state.withLock { state in
      let start = state[keyPath: path] ?? RealWork.run(now)
      state[keyPath: path] = start
      return start
    }
  }
}
