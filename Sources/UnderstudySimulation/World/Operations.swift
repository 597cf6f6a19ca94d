import CUnderstudySimulation
import Foundation

/// Gives each operation of an `OperationQueue` to the simulation that added it, whoever starts it.
///
/// A queue may outlive the simulation, so each operation that is left is cancelled and made to finish.
enum Operations {
  private struct Entry {
    weak var item: DispatchWorkItem?
    weak var operation: Operation?
    let owner: Member
    var hasStarted = false
  }

  private static let entries = Locked<[ObjectIdentifier: Entry]>([:])
  private static let runningOutside = Locked(0)
  /// Which of a work item's captures is its operation. It is found by adding one that is known.
  private static let search = Locked<(known: Operation?, index: Int?)>((nil, nil))

  static func findCapture() {
    let operation = BlockOperation {}
    search.replace(\.known, with: operation)
    OperationQueue().addOperation(operation)
    search.replace(\.known, with: nil)
  }

  /// Whether an operation of this simulation's may be queued behind another test's.
  static func areHeldUp(in scheduler: Scheduler) -> Bool {
    runningOutside.value > 0
      && entries.withLock {
        $0.values.contains { !$0.hasStarted && $0.owner.scheduler === scheduler }
      }
  }

  static func didAdd(
    _ item: DispatchWorkItem, capturing captures: UnsafeMutablePointer<UnsafeMutableRawPointer?>?,
    by member: Member
  ) {
    let index = search.withLock { search in
      if let known = search.known {
        search.index = (0..<2).first { captures?[$0] == Unmanaged.passUnretained(known).toOpaque() }
      }
      return search.index
    }
    let operation = index.flatMap { captures?[$0] }.map {
      Unmanaged<Operation>.fromOpaque($0).takeUnretainedValue()
    }
    let entry = Entry(item: item, operation: operation, owner: member.strand ?? member)
    _ = entries.withLock { $0.updateValue(entry, forKey: ObjectIdentifier(item)) }
  }

  static func cancelAll(in scheduler: Scheduler) {
    let own = entries.value.values.filter { $0.owner.scheduler === scheduler }
    for entry in own.sorted(by: { $0.owner.strand?.number ?? 0 < $1.owner.strand?.number ?? 0 })
    where entry.operation?.isFinished == false { entry.operation?.cancel() }
  }

  static func forget(_ scheduler: Scheduler) {
    _ = entries.withLock { entries in
      defer { entries = entries.filter { $1.owner.scheduler !== scheduler } }
      return entries
    }
  }

  static func start(_ item: DispatchWorkItem, on queue: DispatchQueue) {
    let entry = entries.withLock { entries in
      entries[ObjectIdentifier(item)]?.hasStarted = true
      return entries[ObjectIdentifier(item)]
    }
    guard let entry, entry.item === item, let world = entry.owner.world else {
      return startOutside(item, on: queue)
    }
    if World.current !== world {
      world.scheduler.locked {
        world.scheduler.noteOutside("an operation was queued behind another test's")
      }
    }
    // Starting one that is cancelled only finishes it, also if it was unwound.
    let finish = { [operation = entry.operation] in
      RealWork.run {
        operation?.cancel()
        item.perform()
      }
    }
    world.queues.submit(to: SystemQueue(queue), by: entry.owner.strand, fallback: finish) {
      [canFinish = entry.operation != nil] in
      if !withBlock(item.perform, us_try), canFinish { finish() }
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
