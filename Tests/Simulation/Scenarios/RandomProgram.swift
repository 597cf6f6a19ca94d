import Foundation
import UnderstudySimulation

/// A few calls of Dispatch and of tasks, to be run both in simulations and on the real runtime.
///
/// Its result is, for each two pieces of its work, which came first or that they overlapped.
@available(macOS 15, iOS 18, *)
package struct RandomProgram: Sendable, CustomStringConvertible {
  enum Queue: CaseIterable { case serial, child, concurrent, global, main }
  enum Place: CaseIterable { case pool, actor, main }

  enum Call: Sendable {
    case async(Queue, isBarrier: Bool, isInGroup: Bool)
    case sync(Queue, isBarrier: Bool)
    case groupNotify(Queue)
    case groupWait
    case itemNotify(Queue)
    case task(Place, isHigh: Bool)
    case preferringTask
    case call(Place)
  }

  private actor Worker {
    func run(_ work: @Sendable (isolated Worker) async -> Void) async { await work(self) }
    func call(_ work: () -> Void) { work() }
  }

  private final class QueueExecutor: TaskExecutor {
    let queue: DispatchQueue
    init(_ queue: DispatchQueue) { self.queue = queue }
    func enqueue(_ job: UnownedJob) {
      queue.async { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
    }
  }

  /// All that one run uses.
  private struct Stage: Sendable {
    let queues: [Queue: DispatchQueue]
    let group = DispatchGroup()
    /// Has every piece of work in it.
    let all = DispatchGroup()
    let worker = Worker()
    let events = Guarded<[Int]>([])
    let pause: @Sendable () -> Void

    init(pause: @escaping @Sendable () -> Void) {
      let serial = DispatchQueue(label: "serial")
      queues = [
        .serial: serial, .child: DispatchQueue(label: "child", target: serial), .main: .main,
        .concurrent: DispatchQueue(label: "concurrent", attributes: .concurrent),
      ]
      self.pause = pause
    }

    subscript(queue: Queue) -> DispatchQueue { queues[queue] ?? .global() }
  }

  let place: Place
  let calls: [Call]

  package var description: String {
    "on \(place): " + calls.enumerated().map { "\($0) \($1)" }.joined(separator: "; ")
  }

  package init(seed: UInt64) {
    var random = SeededGenerator(seed: seed)
    func any<Value>(_ values: [Value]) -> Value {
      values[Int(random.next() % UInt64(values.count))]
    }
    let place = any([Place.pool, .pool, .actor, .main])
    // Calls that share a queue are the ones that tell something. The main actor must not wait for itself.
    let queues = (0..<2).map { _ in any(Queue.allCases.filter { $0 != .main || place != .main }) }
    self.place = place
    calls = (0..<any([3, 4])).map { _ in
      let (queue, flag, target) = (any(queues), any([false, true]), any(Place.allCases))
      return any([
        .async(queue, isBarrier: flag, isInGroup: false),
        .async(queue, isBarrier: flag, isInGroup: true),
        .async(queue, isBarrier: false, isInGroup: true), .sync(queue, isBarrier: flag),
        .groupNotify(queue), .groupWait,
        .itemNotify(queue), .task(target, isHigh: flag), .task(.actor, isHigh: flag),
        .preferringTask, .call(target),
      ])
    }
  }

  /// What only one of the two shows. Each is tried for longer if it lacks a result of the other's.
  package func differences(runs: Int = 400, tries: Int = 3000) async -> [String] {
    var (simulated, real) = (Set<String>(), Set<String>())
    await Simulation.explore(runs: runs) { _ in simulated.formUnion(await run {}) }
    let random = Locked(SeededGenerator(seed: 1))
    for count in 0..<tries where count < 20 || !simulated.isSubset(of: real) {
      real.formUnion(
        await run { usleep(random.withLock { [0, 0, 0, 100, 400, 1500][Int($0.next() % 6)] }) })
    }
    if !real.isSubset(of: simulated) {
      await Simulation.explore(runs: tries) { _ in simulated.formUnion(await run {}) }
    }
    return simulated.subtracting(real).map { "only simulated: \($0)" }
      + real.subtracting(simulated).map { "only real: \($0)" }
  }

  private func run(pause: @escaping @Sendable () -> Void) async -> Set<String> {
    let stage = Stage(pause: pause)
    switch place {
    case .pool: await makeCalls(on: stage, isolation: nil)
    case .actor: await stage.worker.run { await makeCalls(on: stage, isolation: $0) }
    case .main: await makeCalls(on: stage, isolation: MainActor.shared)
    }
    await withCheckedContinuation { done in stage.all.notify(queue: .global()) { done.resume() } }
    let events = stage.events.value
    let spans = calls.indices.map {
      (events.firstIndex(of: $0) ?? 0, events.lastIndex(of: $0) ?? 0)
    }
    return Set(
      calls.indices.flatMap { second in
        (0..<second).map { first in
          let (one, other) = (spans[first], spans[second])
          return
            "\(first) \(one.1 < other.0 ? "before" : other.1 < one.0 ? "after" : "beside") \(second)"
        }
      })
  }

  private func makeCalls(on stage: Stage, isolation: isolated (any Actor)?) async {
    for (number, call) in calls.enumerated() {
      stage.all.enter()
      stage.events.change { _ in }
      stage.pause()
      let work: @Sendable () -> Void = {
        for _ in 0..<2 {
          stage.pause()
          stage.events.change { $0.append(number) }
        }
        stage.all.leave()
      }
      switch call {
      case .call(.pool): await Self.callOnPool(work)
      case .call(.actor): await stage.worker.call(work)
      case .call(.main): await MainActor.run(body: work)
      default: Self.start(call, work, on: stage)
      }
    }
  }

  private static func callOnPool(_ work: @Sendable () -> Void) async { work() }

  private static func start(_ call: Call, _ work: @escaping @Sendable () -> Void, on stage: Stage) {
    switch call {
    case .async(let queue, let isBarrier, let isInGroup):
      stage[queue].async(
        group: isInGroup ? stage.group : nil, flags: isBarrier ? .barrier : [], execute: work)
    case .sync(let queue, let isBarrier):
      stage[queue].sync(flags: isBarrier ? .barrier : [], execute: work)
    case .groupNotify(let queue): stage.group.notify(queue: stage[queue], execute: work)
    case .groupWait:
      stage.group.wait()
      work()
    case .itemNotify(let queue):
      let item = DispatchWorkItem(block: stage.pause)
      item.notify(queue: stage[queue], execute: work)
      stage[queue].async(execute: item)
    case .task(.pool, let isHigh): Task.detached(priority: isHigh ? .high : .low) { work() }
    case .task(.actor, let isHigh):
      Task.detached(priority: isHigh ? .high : .low) {
        stage.pause()
        await stage.worker.call(work)
      }
    case .task(.main, _): Task { @MainActor in work() }
    case .preferringTask:
      Task.detached(executorPreference: QueueExecutor(stage[.serial])) { work() }
    case .call: break
    }
  }
}
