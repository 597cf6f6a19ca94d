import Foundation

/// Gives each operation of an `OperationQueue` to the simulation that added it, whoever starts it.
enum Operations {
  private struct Entry {
    weak var item: DispatchWorkItem?
    let owner: Member
  }

  private static let waiting = Locked<[ObjectIdentifier: Entry]>([:])
  private static let runningOutside = Locked(0)

  /// Whether an operation of this simulation's may be queued behind another test's.
  static func areHeldUp(in scheduler: Scheduler) -> Bool {
    runningOutside.value > 0
      && waiting.withLock { $0.values.contains { $0.owner.scheduler === scheduler } }
  }

  static func didAdd(_ item: DispatchWorkItem, by member: Member) {
    let entry = Entry(item: item, owner: member.strand ?? member)
    _ = waiting.withLock { $0.updateValue(entry, forKey: ObjectIdentifier(item)) }
  }

  /// Cancelling them is the app's business, so those that are left start outside.
  static func forget(_ scheduler: Scheduler) {
    _ = waiting.withLock { waiting in
      defer { waiting = waiting.filter { $1.owner.scheduler !== scheduler } }
      return waiting
    }
  }

  static func start(_ item: DispatchWorkItem, on queue: DispatchQueue) {
    let entry = waiting.withLock { $0.removeValue(forKey: ObjectIdentifier(item)) }
    guard let owner = entry?.owner, entry?.item === item, let world = owner.world else {
      return startOutside(item, on: queue)
    }
    if World.current !== world {
      world.scheduler.locked {
        world.scheduler.noteOutside("an operation was queued behind another test's")
      }
    }
    // Others may be queued behind it.
    world.queues.submit(
      to: SystemQueue(queue), by: owner.strand, fallback: { startOutside(item, on: queue) }
    ) {
      item.perform()
    }
  }

  private static func startOutside(_ item: DispatchWorkItem, on queue: DispatchQueue) {
    runningOutside.withLock { $0 += 1 }
    SystemQueue(queue).async {
      item.perform()
      runningOutside.withLock { $0 -= 1 }
    }
  }
}
