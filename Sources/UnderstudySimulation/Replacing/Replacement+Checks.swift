import CUnderstudySimulation
import Foundation

// The ways in which the table shows that a function is replaced.
extension Replacement {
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
        submit { done.resume(returning: Member.current != nil) }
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
      return jobCount == before + 1
    }
  }

  /// The simulation knows the exact delay of the time that it makes.
  static func knowing(_ name: String, _ time: @escaping @Sendable () -> UInt64) -> Self {
    owned(name) { World.current?.delay(untilDispatchTime: time()) == .microseconds(1) }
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
    async let isOwned = Member.current is SimulatedTask
    return await isOwned
  }

  static func wait(_ submit: (@escaping @Sendable () -> Void) -> Void) async {
    await withCheckedContinuation { done in submit { done.resume() } }
  }

  static func scheduleTimer() -> () -> Void {
    Timer.scheduledTimer(withTimeInterval: 60, repeats: false) { _ in }.invalidate
  }

  static func scheduleItem(at time: DispatchTime) -> () -> Void {
    let item = DispatchWorkItem {}
    queue.asyncAfter(deadline: time, execute: item)
    return item.cancel
  }

  static func block(on semaphore: DispatchSemaphore) { _ = semaphore.wait(timeout: .now() + 0.001) }

  static func block(on group: DispatchGroup) {
    group.enter()
    _ = group.wait(timeout: .now() + 0.001)
    group.leave()
  }

  static func notesSource() -> Bool {
    DispatchSource.makeUserDataAddSource(queue: queue).activate()
    guard let scheduler = Member.current?.scheduler else { return false }
    return scheduler.lock.withLock { scheduler.outside.notes.contains { $0.contains("source") } }
  }

  static func ownsEveryIteration() -> Bool {
    let order = Locked<[Int]>([])
    DispatchQueue.concurrentPerform(iterations: 16) { index in
      if Member.current != nil { order.withLock { $0.append(index) } }
    }
    return order.value == Array(0..<16)
  }

  static func countsWaitingOperation() -> Bool {
    let queue = OperationQueue()
    queue.isSuspended = true
    queue.addOperation {}
    defer { queue.isSuspended = false }
    guard let scheduler = Member.current?.scheduler else { return false }
    return scheduler.lock.withLock { scheduler.outside.waitingOperations == 1 }
  }

  private static var jobCount: Int {
    Member.current.map { member in member.scheduler.lock.withLock { member.scheduler.jobCount } }
      ?? 0
  }

  #if os(Linux) && compiler(>=6.2)
    @MainActor final class MainActorObject {
      private let onDeinit: @Sendable () -> Void

      nonisolated init(onDeinit: @escaping @Sendable () -> Void) { self.onDeinit = onDeinit }

      isolated deinit { onDeinit() }
    }
  #endif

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
