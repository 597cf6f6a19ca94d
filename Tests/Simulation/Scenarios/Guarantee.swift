import Foundation

/// A correct program that counts on one guarantee of the real runtime.
package enum Guarantee: CaseIterable, Sendable {
  case mainActorTasksStartInOrder, aHopToMainComesAfterWhatIsQueued, actorTasksStartInOrder
  case aSerialQueueKeepsItsOrder, syncComesAfterAsync, aCallWithinAnActorDoesNotSuspend
  case aWakeUpOnMainComesAfterWhatIsQueued, pollingEnds
  case callsFromTheMainActorReachAnActorInOrder, callsFromAnActorReachAnotherInOrder

  /// Sendable because `lock` guards `numbers`.
  private final class Order: @unchecked Sendable {
    private let lock = NSLock()
    private var numbers: [Int] = []

    func add(_ number: Int) { lock.withLock { numbers.append(number) } }

    func counts(to end: Int) -> Bool { lock.withLock { numbers == Array(0..<end) } }
  }

  private actor Box {
    private(set) var value = 0

    private func read() async -> Int { value }

    func increment() async { value = await read() + 1 }

    func add(_ number: Int, to order: Order) { order.add(number) }

    func call(_ other: Box, _ order: Order) -> [Task<Void, Never>] {
      (0..<3).map { number in Task { await other.add(number + value, to: order) } }
    }

    func start(_ order: Order) -> [Task<Void, Never>] {
      (0..<3).map { number in Task { order.add(number + value) } }
    }
  }

  package func holds() async -> Bool {
    let (order, box, queue) = (Order(), Box(), DispatchQueue(label: "serial"))
    switch self {
    case .mainActorTasksStartInOrder:
      let tasks = (0..<3).map { number in Task { @MainActor in order.add(number) } }
      for task in tasks { await task.value }
    case .aHopToMainComesAfterWhatIsQueued:
      Task { @MainActor in order.add(0) }
      DispatchQueue.main.async { order.add(1) }
      await MainActor.run { order.add(2) }
    case .aWakeUpOnMainComesAfterWhatIsQueued: await Self.wakeOnMain(order)
    case .callsFromTheMainActorReachAnActorInOrder:
      let tasks = (0..<3).map { number in Task { @MainActor in await box.add(number, to: order) } }
      for task in tasks { await task.value }
    case .callsFromAnActorReachAnotherInOrder:
      for task in await box.call(Box(), order) { await task.value }
    case .actorTasksStartInOrder: for task in await box.start(order) { await task.value }
    case .aSerialQueueKeepsItsOrder:
      for number in 0..<3 { queue.async { order.add(number) } }
      await withCheckedContinuation { done in queue.async { done.resume() } }
    case .syncComesAfterAsync:
      for number in 0..<2 { queue.async { order.add(number) } }
      await box.increment()
      queue.sync { order.add(2) }
    case .aCallWithinAnActorDoesNotSuspend:
      await withTaskGroup(of: Void.self) { group in
        for _ in 0..<3 { group.addTask { await box.increment() } }
      }
      return await box.value == 3
    case .pollingEnds:
      Task { await box.increment() }
      let other = Task { while await box.value == 0 { order.add(0) } }
      while await box.value == 0 { await Task.yield() }
      await other.value
      return await box.value == 1
    }
    return order.counts(to: 3)
  }

  @MainActor private static func wakeOnMain(_ order: Order) async {
    for number in 0..<2 { Task { order.add(number) } }
    await withCheckedContinuation { done in Task.detached { done.resume() } }
    order.add(2)
  }
}
