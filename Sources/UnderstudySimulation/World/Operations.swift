import CUnderstudySimulation
import Foundation

/// Runs each operation of an `OperationQueue` in the simulation that added it, whoever starts it.
///
/// Foundation makes a work item for each operation as that is added, submits the item when the
/// operation's turn has come, and releases it when the operation has finished.
///
/// Sendable because the scheduler's turn guards its variables.
final class Operations: @unchecked Sendable {
  private struct Entry {
    weak var item: DispatchWorkItem?
    weak var operation: Operation?
    weak var queue: OperationQueue?
    /// Nil for an operation of code outside any simulation.
    let owner: (operations: Operations, world: World, strand: Strand?)?
    let serial: Int
  }

  private struct Released {
    let entry: Entry
    let slots: OperationSlots?
    let submit: () -> Void
  }

  /// The operations that have not been started, by their work items.
  private static let entries = Locked((count: 0, byItem: [ObjectIdentifier: Entry]()))
  private static let runningOutside = Locked(0)
  /// Which of a work item's captures is its operation. It is found by adding one that is known.
  private static let search = Locked<(known: Operation?, index: Int?)>((nil, nil))

  private let scheduler: Scheduler
  private let queues: Queues
  private var unfinished: [Entry] = []
  private var sweeps = SweepSchedule()
  private var unstartedCount = 0
  /// Those whose dependency has finished in the present job.
  private var released: [Released] = []
  /// Those that are left here at the end are leaked.
  private var cancelled: ArraySlice<Unmanaged<Operation>> = []

  init(_ scheduler: Scheduler, queues: Queues) {
    (self.scheduler, self.queues) = (scheduler, queues)
  }

  var hasUnfinished: Bool { unfinished.contains { $0.item != nil } }

  // MARK: Adding

  static func findCapture() {
    let operation = BlockOperation {}
    search.replace(\.known, with: operation)
    OperationQueue().addOperation(operation)
    search.replace(\.known, with: nil)
  }

  static func didAdd(
    _ item: DispatchWorkItem, capturing captures: UnsafeMutablePointer<UnsafeMutableRawPointer?>?
  ) {
    let index = search.withLock { search in
      if let known = search.known, search.index == nil {
        search.index = (0..<2).first { captures?[$0] == Unmanaged.passUnretained(known).toOpaque() }
      }
      return search.index
    }
    let operation = index.flatMap { captures?[$0] }.map {
      Unmanaged<Operation>.fromOpaque($0).takeUnretainedValue()
    }
    let context = SimulationContext.current
    let owner = context?.world.map {
      (operations: $0.operations, world: $0, strand: context?.strand)
    }
    let queue = index.flatMap { captures?[1 - $0] }.map {
      Unmanaged<OperationQueue>.fromOpaque($0).takeUnretainedValue()
    }
    if owner == nil {
      // One that cannot start yet gets no entry, and so belongs to whoever sets it off.
      if queue?.isSuspended == true || operation?.dependencies.isEmpty == false { return }
    }
    let entry = entries.withLock { entries in
      entries.count += 1
      let entry = Entry(
        item: item, operation: operation, queue: queue, owner: owner, serial: entries.count)
      entries.byItem[ObjectIdentifier(item)] = entry
      return entry
    }
    owner?.operations.didAdd(entry)
  }

  private func didAdd(_ entry: Entry) {
    scheduler.perform { [self] in
      if sweeps.isDue(at: unfinished.count) { unfinished.removeAll { $0.item == nil } }
      unfinished.append(Entry(item: entry.item, operation: nil, owner: nil, serial: entry.serial))
      unstartedCount += 1
      scheduler.external.isOperationHeldUp = { [weak self] in
        self?.unstartedCount ?? 0 > 0 && Self.runningOutside.value > 0
      }
    }
  }

  // MARK: Starting

  static func start(_ item: DispatchWorkItem, on queue: DispatchQueue) {
    let found = entries.withLock { $0.byItem.removeValue(forKey: ObjectIdentifier(item)) }
    let (entry, caller) = (found?.item === item ? found : nil, World.current)
    guard let entry else {
      guard let caller else { return startOutside(item, on: queue) }
      return caller.operations.start(
        Entry(item: item, operation: nil, owner: nil, serial: 0), on: queue)
    }
    guard let owner = entry.owner else { return startOutside(item, on: queue) }
    // One that an earlier simulation has left belongs to the simulation that sets it off.
    let world = owner.world.scheduler.inbox.hasEnded ? caller ?? owner.world : owner.world
    if world !== caller {
      world.scheduler.perform {
        world.scheduler.external.note("an operation was queued behind another test's")
      }
    }
    world.operations.start(entry, on: queue)
  }

  private func start(_ entry: Entry, on queue: DispatchQueue) {
    guard let item = entry.item else { return }
    let isOwn = entry.owner?.operations === self
    // It may yet have to wait for room, and the simulation must not end while it has the queue's slot.
    if !isOwn { didAdd(entry) }
    let submit: () -> Void = { [self, operation = entry.operation] in
      unstartedCount -= 1
      queues.submit(to: SystemQueue(queue), by: isOwn ? entry.owner?.strand : nil) {
        if let operation, operation.isCancelled { self.keepUntilReady(operation) }
        defer { self.releaseCancelled() }
        guard !catchingUnwind(item.perform), let operation, !operation.isAsynchronous else {
          return
        }
        // Its test has failed. Starting it again once it is cancelled only finishes it, and frees the queue.
        operation.cancel()
        item.perform()
      }
    }
    let hasDependencies = entry.operation?.dependencies.isEmpty == false
    guard scheduler.hasTurn else { return scheduler.post(submit) }
    guard hasDependencies || !released.isEmpty else { return submit() }
    let slots = entry.queue.flatMap(OperationSlots.init)
    slots?.giveBack()
    release(Released(entry: entry, slots: slots, submit: submit))
  }

  /// One that is cancelled may finish before its dependencies, which then still write to it in Foundation.
  private func keepUntilReady(_ operation: Operation) {
    guard !operation.dependencies.allSatisfy(\.isFinished) else { return }
    cancelled.append(.passRetained(operation))
  }

  private func releaseCancelled() {
    while let first = cancelled.first,
      first.takeUnretainedValue().dependencies.allSatisfy(\.isFinished)
    {
      // The calls above are the app's, during which other jobs may run.
      if cancelled.first?.toOpaque() == first.toOpaque() { cancelled.removeFirst().release() }
    }
  }

  /// Foundation starts the operations that share a dependency in the order of a `Set` of their addresses.
  private func release(_ operation: Released) {
    released.append(operation)
    guard released.count == 1 else { return }
    scheduler.runFirst { [self] in
      let ranked = released.map {
        (rank: (-($0.entry.operation?.queuePriority.rawValue ?? 0), $0.entry.serial), operation: $0)
      }
      released = []
      var limited: [[Released]] = []
      for (_, operation) in ranked.sorted(by: { $0.rank < $1.rank }) {
        guard let slots = operation.slots else {
          operation.submit()
          continue
        }
        slots.takeAgain()
        if let index = limited.firstIndex(where: { $0[0].slots?.queue === slots.queue }) {
          limited[index].append(operation)
        } else {
          limited.append([operation])
        }
      }
      for line in limited { startWhenThereIsRoom(line[...]) }
    }
  }

  private func startWhenThereIsRoom(_ operations: ArraySlice<Released>) {
    var line = operations
    while let first = line.first, first.slots?.hasRoom(besides: line.count) == true {
      line.removeFirst().submit()
    }
    guard let slots = line.first?.slots else { return }
    queues.run { [self, line] in
      startWhenThereIsRoom(line)
    } when: { [count = line.count] in
      !slots.queue.isSuspended && slots.hasRoom(besides: count)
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
