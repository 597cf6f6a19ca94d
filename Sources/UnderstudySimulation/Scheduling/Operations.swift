import Foundation

/// Gives each operation of an `OperationQueue` to the simulation that added it, whoever starts it.
enum Operations {
  private struct Entry {
    weak var item: DispatchWorkItem?
    let owner: Member
  }

  private static let waiting = Locked<[ObjectIdentifier: Entry]>([:])
  private static let started = DispatchGroup()

  /// Whether some test's operation is under way, and so may be what a waiting one is queued behind.
  static var isAnyUnderWay: Bool { RealWork.run { started.wait(timeout: .now()) == .timedOut } }

  static func didAdd(_ item: DispatchWorkItem, by member: Member?) {
    guard let member else { return }
    let (entry, scheduler) = (Entry(item: item, owner: member.strand ?? member), member.scheduler)
    _ = waiting.withLock { $0.updateValue(entry, forKey: ObjectIdentifier(item)) }
    scheduler.lock.withLock { scheduler.outside.waitingOperations += 1 }
  }

  /// Forgets the operations that were released before they started.
  static func prune() {
    _ = waiting.withLock { waiting in
      defer { waiting = waiting.filter { $1.item != nil } }
      return waiting
    }
  }

  static func start(_ item: DispatchWorkItem, on queue: DispatchQueue) {
    let entry = waiting.withLock { $0.removeValue(forKey: ObjectIdentifier(item)) }
    guard let owner = entry?.owner, entry?.item === item else {
      return RealWork.run { queue.async(group: started, execute: item) }
    }
    let (scheduler, queue) = (owner.scheduler, SystemQueue(queue))
    let isFromOutside = Member.current?.scheduler !== scheduler
    started.enter()
    scheduler.change {
      scheduler.outside.waitingOperations -= 1
      if isFromOutside { scheduler.outside.note("an operation was queued behind another test's") }
      let job = scheduler.makeJob(on: queue, by: owner.strand, isBarrier: false) {
        item.perform()
        started.leave()
      }
      job.isNeededByOthers = true
      scheduler.add(job)
    }
  }
}
