import CUnderstudySimulation
import Foundation

/// Something of the system's that a simulation replaces, and a use of it that shows whether that works.
package struct Probe: Sendable, CustomStringConvertible {
  package let description: String
  /// Whether the use was simulated on this timeline. Where it is not, it takes a millisecond.
  package let isSimulated: @Sendable (Timeline) async throws -> Bool

  /// None needs the main thread, which the first test to ask may be blocking.
  package static let all: [Probe] =
    tasks + clocks + dispatch + foundation + combine + device + platform

  private static let tasks: [Probe] = [
    owned("swift_task_create") {
      await Task.detached { SimulationContext.current?.asTask != nil }.value
    },
    owned("swift_asyncLet_begin") { await asyncLet() },
    owned("the end of a task") {
      let before = World.current?.tasks.count
      await Task {}.value
      return before != nil && World.current?.tasks.count == before
    },
    stepping("swift_task_switch") { await callActor() },
    stepping("Task.yield()") { await Task.yield() },
    sleeping("Task.sleep(nanoseconds:)") { try await Task.sleep(nanoseconds: 1_000_000) },
    sleeping("Task.sleep(_:)") { await (Deprecated() as any Sleeping).sleep() },
    sleeping("Task.sleep(until:)") { try await Task.sleep(until: .now + tick) },
    sleeping("Clock.sleep(until:)") { try await sleep(on: SuspendingClock()) },
    sleeping("ContinuousClock.sleep") { try await ContinuousClock().sleep(until: .now + tick) },
    sleeping("SuspendingClock.sleep") { try await SuspendingClock().sleep(until: .now + tick) },
  ]

  private static let clocks: [Probe] = [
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
    checking("time()") { time(nil) == Int($0.now.timeIntervalSince1970) },
    counting("DispatchTime.now()") { Double(DispatchTime.now().uptimeNanoseconds) / 1e9 },
    blocking("usleep") { usleep(1000) },
    owned("UUID()") { followsSeed() },
  ]

  private static let dispatch: [Probe] = [
    carried("DispatchQueue.async") { queue.async(execute: $0) },
    carried("async with a barrier") { queue.async(flags: .barrier, execute: $0) },
    carried("async with a work item") { queue.async(execute: DispatchWorkItem(block: $0)) },
    carried("async with a group") { queue.async(group: DispatchGroup(), execute: $0) },
    carried("DispatchGroup.notify") { DispatchGroup().notify(queue: queue, execute: $0) },
    carried("DispatchWorkItem.notify") { performItem(thenNotify: $0) },
    sleeping("asyncAfter") {
      await wait { queue.asyncAfter(deadline: .now() + 0.001, execute: $0) }
    },
    sleeping("asyncAfter with a wall time") {
      await wait { queue.asyncAfter(wallDeadline: .now() + 0.001, execute: $0) }
    },
    scheduling("asyncAfter with a work item") { scheduleItem(at: .now() + 60) },
    scheduling("a dispatch timer source") { scheduleSource() },
    flushing("DispatchQueue.sync") { $0.sync {} },
    flushing("sync with a result") { _ = $0.sync { 1 } },
    flushing("sync with a barrier") { $0.sync(flags: .barrier) {} },
    blocking("DispatchSemaphore.wait") {
      _ = DispatchSemaphore(value: 0).wait(timeout: .now() + 0.001)
    },
    blocking("DispatchGroup.wait") { block(on: DispatchGroup()) },
    blocking("DispatchWorkItem.wait") { _ = DispatchWorkItem {}.wait(timeout: .now() + 0.001) },
    owned("concurrentPerform") { ownsEveryIteration() },
  ]

  private static let foundation: [Probe] = [
    scheduling("Timer.scheduledTimer") {
      Timer.scheduledTimer(withTimeInterval: 60, repeats: false) { _ in }.invalidate
    },
    scheduling("RunLoop.add") { addTimer() },
    sharing("NotificationCenter.default") { NotificationCenter.default },
    sharing("UserDefaults.standard") { UserDefaults.standard },
    owned("an observer of the default center") { hearsAPost() },
    owned("UserDefaults(suiteName:)") {
      UserDefaults(suiteName: "Understudy.Probe") is SimulatedDefaults
    },
    sharing("HTTPCookieStorage.shared") { HTTPCookieStorage.shared },
    owned("URLCache.shared") {
      World.current.map { URLCache.shared === $0.objects.cache } ?? false
    },
    sharing("URLSession.shared") { URLSession.shared },
    owned("swift_once") { seesStatics() },

    counting("systemUptime") { ProcessInfo.processInfo.systemUptime },
    checking("Calendar.isDateInToday") { Calendar.current.isDateInToday($0.now) },
    blocking("Thread.sleep") { Thread.sleep(forTimeInterval: 0.001) },
    blocking("NSCondition.wait") { block(on: NSCondition()) },
    blocking("NSLock.lock") { block(on: NSLock()) },
    blocking("RunLoop.run") { runLoopWithATimer() },
    carried("OperationQueue") { OperationQueue().addOperation($0) },
  ]

  #if canImport(Combine) && !REACHES_LIBRARIES
    private static let combine: [Probe] = [
      sleeping("Combine's schedulers") { await wait { schedule(on: queue, $0) } }
    ]
  #else
    private static let combine: [Probe] = []
  #endif

  #if REACHES_LIBRARIES
    private static let platform: [Probe] = [
      checking("NSDate()") { abs(NSDate().timeIntervalSince($0.now)) < 1e-5 },
      owned("getrandom") { drawsSeededNumbers() },
      carried("Thread") { Thread.detachNewThread($0) },
    ]
  #elseif canImport(Darwin)
    private static let platform: [Probe] = [
      scheduling("a timer with a selector") { scheduleSelector() },
      blocking("XCTWaiter") { waitForAnExpectation() },
    ]
  #else
    private static let platform: [Probe] = []
  #endif
}
