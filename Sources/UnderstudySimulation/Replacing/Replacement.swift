import CUnderstudySimulation
import Foundation

/// A function of the system's that is replaced, and a use of it that shows whether that works.
package struct Replacement: Sendable, CustomStringConvertible {
  package let description: String
  /// Whether the use was simulated on this timeline. Where it is not, it takes a millisecond.
  package let isSimulated: @Sendable (Timeline) async throws -> Bool

  /// Every replaced function, by its name in C or in Swift.
  package static let all: [Replacement] = everywhere + onThisSystem + sinceSwift62

  #if os(Linux) && compiler(>=6.2)
    private static let sinceSwift62: [Replacement] = [
      carried("swift_task_deinitOnExecutor") { _ = MainActorObject(onDeinit: $0) }
    ]
  #else
    private static let sinceSwift62: [Replacement] = []
  #endif

  private static let everywhere: [Replacement] = [
    owned("swift_task_create") { await Task.detached { Member.current != nil }.value },
    owned("swift_asyncLet_begin") { await asyncLet() },
    stepping("swift_task_switch") { await callActor() },
    stepping("Task.yield()") { await Task.yield() },
    sleeping("Task.sleep(nanoseconds:)") { try await Task.sleep(nanoseconds: 1_000_000) },
    sleeping("Task.sleep(_:)") { await (Deprecated() as any Sleeping).sleep() },
    sleeping("Task.sleep(until:)") { try await Task.sleep(until: .now + tick) },
    sleeping("Clock.sleep(until:)") { try await sleep(on: SuspendingClock()) },
    sleeping("ContinuousClock.sleep") { try await ContinuousClock().sleep(until: .now + tick) },
    sleeping("SuspendingClock.sleep") { try await SuspendingClock().sleep(until: .now + tick) },
    reading("Clock.now") { now(on: ContinuousClock()) },
    reading("ContinuousClock.now") { ContinuousClock.now },
    reading("ContinuousClock().now") { ContinuousClock().now },
    reading("ContinuousClock.Instant.now") { ContinuousClock.Instant.now },
    reading("SuspendingClock.now") { SuspendingClock.now },
    reading("SuspendingClock().now") { SuspendingClock().now },
    reading("SuspendingClock.Instant.now") { SuspendingClock.Instant.now },
    checking("Clock.measure") { t in ContinuousClock().measure { pass(t) } == tick },
    checking("Date()") { Date() == $0.now },
    checking("Date.now") { Date.now == $0.now },
    checking("Date(timeIntervalSinceNow:)") { Date(timeIntervalSinceNow: 5) == $0.now + 5 },
    checking("Date.timeIntervalSinceNow") { $0.now.timeIntervalSinceNow == 0 },
    checking("UUID()") { _ in UUID().uuidString.hasPrefix("AFCD1D7B-39A8") },
    scheduling("Timer.scheduledTimer") { scheduleTimer() },
    scheduling("asyncAfter with a work item") { scheduleItem(at: .now() + 60) },
    sleeping("asyncAfter") {
      await wait { queue.asyncAfter(deadline: .now() + 0.001, execute: $0) }
    },
    carried("DispatchQueue.async") { queue.async(execute: $0) },
  ]

  #if os(Linux)
    private static let onThisSystem: [Replacement] = [
      carried("dispatch_barrier_async") { queue.async(flags: .barrier, execute: $0) },
      carried("dispatch_group_async") { queue.async(group: DispatchGroup(), execute: $0) },
      carried("dispatch_group_notify") { DispatchGroup().notify(queue: queue, execute: $0) },
      carried("DispatchQueue.async(execute:)") { OperationQueue().addOperation($0) },
      owned("DispatchWorkItem.init") { countsWaitingOperation() },
      owned("dispatch_apply") { ownsEveryIteration() },
      flushing("dispatch_sync") { $0.sync {} },
      flushing("dispatch_barrier_sync") { $0.sync(flags: .barrier) {} },
      sleeping("dispatch_semaphore_wait") { block(on: DispatchSemaphore(value: 0)) },
      sleeping("dispatch_group_wait") { block(on: DispatchGroup()) },
      knowing("dispatch_time") { (DispatchTime.now() + 1e-6).rawValue },
      knowing("dispatch_walltime") { (DispatchWallTime.now() + 1e-6).rawValue },
      owned("dispatch_source_create") { notesSource() },
      owned("getrandom") {
        var (system, seeded) = (SystemRandomNumberGenerator(), SeededGenerator(seed: 0))
        let expected = (0..<8).map { _ in UInt8(truncatingIfNeeded: seeded.next()) }
        return withUnsafeBytes(of: system.next() as UInt64) { $0.elementsEqual(expected) }
      },
      owned("URLSession.shared") { URLSession.shared !== RealWork.run { URLSession.shared } },
    ]
  #else
    private static let onThisSystem: [Replacement] = [
      knowing("DispatchTime + seconds") { (DispatchTime.now() + 1e-6).uptimeNanoseconds },
      knowing("DispatchTime + interval") {
        (DispatchTime.now() + .microseconds(1)).uptimeNanoseconds
      },
    ]
  #endif
}
