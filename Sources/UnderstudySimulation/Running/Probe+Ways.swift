import CUnderstudySimulation
import Foundation

#if canImport(Combine)
  import Combine
#endif

#if canImport(Darwin) && canImport(XCTest)
  import XCTest
#endif

// The ways in which the table shows that a function is replaced.
extension Probe {
  static let tick = Duration.milliseconds(1)

  static var queue: DispatchQueue { DispatchQueue(label: "Understudy.Probe") }

  static func checking(_ name: String, _ check: @escaping @Sendable (Timeline) async throws -> Bool)
    -> Self
  {
    Self(description: name, isSimulated: check)
  }

  static func owned(_ name: String, _ check: @escaping @Sendable () async -> Bool) -> Self {
    checking(name) { _ in await check() }
  }

  /// The scheduler runs another job for it.
  static func stepping(_ name: String, _ use: @escaping @Sendable () async -> Void) -> Self {
    owned(name) {
      let before = jobCount
      await use()
      return jobCount > before
    }
  }

  /// It waits for one tick of virtual time.
  static func sleeping(_ name: String, _ use: @escaping @Sendable () async throws -> Void) -> Self {
    checking(name) { timeline in
      let before = timeline.elapsed
      try await use()
      return timeline.elapsed - before == tick
    }
  }

  /// It shows that a tick has passed when one has.
  static func reading<Instant: InstantProtocol<Duration>>(
    _ name: String, _ read: @escaping @Sendable () -> Instant
  ) -> Self {
    checking(name) { timeline in
      let before = read()
      pass(timeline)
      return before.duration(to: read()) == tick
    }
  }

  /// It puts an event on the timeline, until the closure that it returns cancels that.
  static func scheduling(_ name: String, _ use: @escaping @Sendable () -> () -> Void) -> Self {
    checking(name) { timeline in
      let before = timeline.pendingCount
      let cancel = use()
      let during = timeline.pendingCount
      cancel()
      return during == before + 1 && timeline.pendingCount == before
    }
  }

  /// Its block runs inside the simulation.
  static func carried(
    _ name: String, _ submit: @escaping @Sendable (@escaping @Sendable () -> Void) -> Void
  ) -> Self {
    owned(name) {
      await withCheckedContinuation { done in
        submit { done.resume(returning: SimulationContext.current != nil) }
      }
    }
  }

  /// It first runs what was submitted before it, and a barrier is known as one.
  static func flushing(_ name: String, _ sync: @escaping @Sendable (DispatchQueue) -> Void) -> Self
  {
    owned(name) {
      let (queue, before) = (queue, jobCount)
      queue.async {}
      sync(queue)
      return jobCount > before
    }
  }

  /// The same in seconds.
  static func counting(_ name: String, _ read: @escaping @Sendable () -> Double) -> Self {
    checking(name) { timeline in
      let before = read()
      pass(timeline)
      return abs(read() - before - tick.timeInterval) < 1e-7
    }
  }

  /// It blocks its thread for one tick of virtual time.
  static func blocking(_ name: String, _ use: @escaping @Sendable () -> Void) -> Self {
    sleeping(name) { use() }
  }

  /// It is another object outside the simulation.
  static func sharing(_ name: String, _ object: @escaping @Sendable () -> AnyObject) -> Self {
    owned(name) { object() !== RealWork.run(object) }
  }

  static func pass(_ timeline: Timeline) { timeline.advance(by: tick) }

  @inline(never) @_optimize(none)
  static func sleep<C: Clock<Duration>>(on clock: C) async throws {
    try await clock.sleep(until: clock.now.advanced(by: tick), tolerance: nil)
  }

  @inline(never) @_optimize(none)
  static func now<C: Clock>(on clock: C) -> C.Instant { clock.now }

  static func callActor() async { await Counter().add() }

  static func asyncLet() async -> Bool {
    async let isOwned = SimulationContext.current?.asTask != nil
    return await isOwned
  }

  static func wait(_ submit: (@escaping @Sendable () -> Void) -> Void) async {
    await withCheckedContinuation { done in submit { done.resume() } }
  }

  static func addTimer() -> () -> Void {
    let timer = Timer(fire: Date() + 60, interval: 0, repeats: false) { _ in }
    RunLoop.current.add(timer, forMode: .default)
    return timer.invalidate
  }

  static func runLoopWithATimer() {
    let cancel = addTimer()
    RunLoop.current.run(until: Date() + 0.001)
    cancel()
  }

  static func scheduleSource() -> () -> Void {
    let source = DispatchSource.makeTimerSource(queue: queue)
    source.schedule(deadline: .now() + 60)
    source.resume()
    return source.cancel
  }

  static func performItem(thenNotify notified: @escaping @Sendable () -> Void) {
    let item = DispatchWorkItem {}
    item.notify(queue: queue, execute: notified)
    item.perform()
  }

  static func scheduleItem(at time: DispatchTime) -> () -> Void {
    let item = DispatchWorkItem {}
    queue.asyncAfter(deadline: time, execute: item)
    return item.cancel
  }

  static func block(on condition: NSCondition) {
    condition.withLock { _ = condition.wait(until: Date() + 0.001) }
  }

  static func block(on lock: NSLock) {
    let (holder, isHeld) = (DispatchQueue(label: "Understudy.Probe"), DispatchSemaphore(value: 0))
    holder.async {
      lock.withLock {
        isHeld.signal()
        usleep(1000)
      }
    }
    isHeld.wait()
    lock.withLock {}
  }

  static func block(on group: DispatchGroup) {
    group.enter()
    _ = group.wait(timeout: .now() + 0.001)
    group.leave()
  }

  /// Whether `UUID()` draws from the simulation's own sequence.
  static func followsSeed() -> Bool {
    guard let randomness = World.current?.randomness else { return false }
    let before = randomness.uuidCount
    _ = UUID()
    return randomness.uuidCount == before + 1
  }

  static func hearsAPost() -> Bool {
    let (center, name, isInside) = (
      NotificationCenter.default, Notification.Name("Understudy.Probe"), Locked(false)
    )
    let token = center.addObserver(forName: name, object: nil, queue: nil) { _ in
      isInside.replace(with: SimulationContext.current != nil)
    }
    center.post(name: name, object: nil)
    center.removeObserver(token)
    return isInside.value
  }

  static func drawsSeededNumbers() -> Bool {
    var (system, seeded) = (SystemRandomNumberGenerator(), SeededGenerator(seed: 0))
    let expected = (0..<8).map { _ in UInt8(truncatingIfNeeded: seeded.next()) }
    return withUnsafeBytes(of: system.next() as UInt64) { $0.elementsEqual(expected) }
  }

  #if canImport(Darwin)
    static func waitForAnExpectation() {
      #if canImport(XCTest)
        _ = XCTWaiter().wait(for: [XCTestExpectation()], timeout: 0.001, enforceOrder: false)
      #else
        usleep(1000)
      #endif
    }

    static func scheduleSelector() -> () -> Void {
      Timer.scheduledTimer(
        timeInterval: 60, target: NSObject(), selector: NSSelectorFromString("description"),
        userInfo: nil, repeats: false
      ).invalidate
    }
  #endif

  #if canImport(Combine)
    /// It goes through the witness table, as an operator does.
    @_optimize(none) static func schedule(
      on scheduler: some Combine.Scheduler, _ action: @escaping () -> Void
    ) {
      scheduler.schedule(after: scheduler.now.advanced(by: .milliseconds(1)), action)
    }
  #endif

  private static let isInitializerSeen = us_is_in_initializer()

  static func seesStatics() -> Bool { isInitializerSeen && SimulationContext.current != nil }

  /// Finds the places at which `Task.sleep` changes to the global pool, only to wait there. A task of the
  /// main actor would change threads twice for each sleep, so from now on a task stays where it is.
  static func skipHopsOfSleep() async {
    let sleeps: [@Sendable () async throws -> Void] = [
      { try await Task.sleep(for: tick) }, { try await Task.sleep(nanoseconds: 1_000_000) },
      { try await ContinuousClock().sleep(for: tick) },
    ]
    guard let trail = SimulationContext.current?.strand?.trail else { return }
    let before = trail.count
    for sleep in sleeps { try? await sleep() }
    for place in trail.places.suffix(trail.count - before) {
      us_skip_hop_at(UnsafeMutableRawPointer(bitPattern: place.value))
    }
  }

  static func ownsEveryIteration() -> Bool {
    let order = Locked<[Int]>([])
    DispatchQueue.concurrentPerform(iterations: 16) { index in
      if SimulationContext.current != nil { order.withLock { $0.append(index) } }
    }
    return order.value == Array(0..<16)
  }

  private static var jobCount: Int { SimulationContext.current?.scheduler.progress ?? 0 }

  actor Counter {
    private var count = 0

    @inline(never) func add() { count += 1 }
  }

  /// A call through a protocol gives no warning of deprecation.
  protocol Sleeping { func sleep() async }

  struct Deprecated: Sleeping {
    @available(*, deprecated) func sleep() async { await Task.sleep(1_000_000) }
  }
}
