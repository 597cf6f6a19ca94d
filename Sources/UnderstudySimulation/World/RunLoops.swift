import CUnderstudySimulation
import Foundation

/// The run loops of a simulation's threads. Modes make no difference to them.
///
/// The main one always runs, as in an app: its work is jobs on the main thread. Any other has a
/// list, which its own thread works off while it runs the loop.
final class RunLoops: Sendable {
  /// Nil stands for the main run loop.
  typealias Address = UnsafeMutableRawPointer?

  /// Core Foundation's results.
  enum Ending: Int32 {
    case finished = 1
    case stopped, timedOut, handledWork
  }

  /// Sendable because the lock of `loops` guards its variables.
  private final class Loop: @unchecked Sendable {
    var timers: [(timer: Timer, callers: [CodeAddress])] = []
    var pending: [() -> Void] = []
    var hasRun = false
    /// For each call that is running it, the innermost last: whether it was stopped, or woken.
    var calls: [Ending?] = []

    var key: UnsafeRawPointer { UnsafeRawPointer(Unmanaged.passUnretained(self).toOpaque()) }
    var hasWork: Bool { !pending.isEmpty || timers.contains { $0.timer.isValid } }
  }

  private let scheduler: Scheduler
  private let queues: Queues
  private let waits: Waits
  private let timeline: Timeline
  private let loops = Locked<[Address: Loop]>([nil: Loop()])
  private let added = Locked<[UnsafeMutableRawPointer: Timer]>([:])
  private let addresses = Locked<[ObjectIdentifier: UnsafeMutableRawPointer]>([:])

  init(_ scheduler: Scheduler, queues: Queues, waits: Waits, timeline: Timeline) {
    (self.scheduler, self.queues, self.waits, self.timeline) = (scheduler, queues, waits, timeline)
  }

  /// The caller's thread has this loop, which ends with the caller's job.
  func didAsk(for address: UnsafeMutableRawPointer) {
    guard let carrier = Carrier.onThisThread,
      addresses.withLock({ $0.updateValue(address, forKey: ObjectIdentifier(carrier)) }) == nil
    else { return }
    loops.withLock { $0[address] = Loop() }
    carrier.atEndOfJob = { [self, id = ObjectIdentifier(carrier)] in
      addresses.withLock { $0[id] = nil }
      guard let loop = loops.withLock({ $0.removeValue(forKey: address) }) else { return }
      for (timer, callers) in loop.timers where timer.isValid {
        if !loop.hasRun { fail(Self.timerNeverFires, at: callers) }
        timer.invalidate()
      }
      if !loop.hasRun, loop.timers.isEmpty, !loop.pending.isEmpty {
        fail(Self.blockNeverRuns, at: [])
      }
    }
  }

  /// - Parameter timer: Nil for one that was made with Core Foundation's own functions.
  func add(_ timer: Timer?, to address: Address) {
    let callers = CodeAddress.callers
    guard let timer else {
      return fail("A CFRunLoopTimer cannot be simulated. Use a Timer.", at: callers)
    }
    let isKnown = loops.withLock { loops in
      guard let loop = loops[address] else { return false }
      if loop.timers.count.nonzeroBitCount == 1 { loop.timers.removeAll { !$0.timer.isValid } }
      if address != nil { loop.timers.append((timer, callers)) }
      return true
    }
    guard isKnown else { return fail(Self.timerNeverFires, at: callers) }
    #if REACHES_LIBRARIES
      added.withLock { $0[Unmanaged.passUnretained(timer).toOpaque()] = timer }
    #endif
    let address = UncheckedSendable(address)
    timeline.timerScheduler.add(timer) { [self] in _ = enqueue($0, on: address.value) }
  }

  #if REACHES_LIBRARIES
    /// Releases the timer's block, as Apple's systems do. Foundation on Linux keeps it for good.
    func didInvalidate(_ address: UnsafeMutableRawPointer) {
      typealias Block = @Sendable (Timer) -> Void
      struct Field { var block: Block }
      guard let timer = added.withLock({ $0.removeValue(forKey: address) }),
        let field = StoredProperty("_fire", of: timer),
        field.sample is Block
      else { return }
      // Later, since the caller may hold a lock, and the block's captures may be released with it.
      timeline.runtime.takeIn { [timer = UncheckedSendable(timer), field] in
        field.address(in: timer.value).assumingMemoryBound(to: Field.self).pointee.block = { _ in }
      }
    }
  #endif

  func perform(_ work: @escaping () -> Void, on address: Address) {
    if !enqueue(work, on: address) { fail(Self.blockNeverRuns, at: CodeAddress.callers) }
  }

  func refuseObserver() {
    fail(
      "A NotificationQueue, or another observer of a run loop, cannot be simulated.\n\nPost to the center from RunLoop.perform or DispatchQueue.async.",
      at: CodeAddress.callers)
  }

  func hasWork(_ address: Address) -> Bool {
    address == nil || loops.withLock { $0[address]?.hasWork == true }
  }

  /// Returns false if the simulation is not running that loop.
  func wake(_ address: Address, stops: Bool) -> Bool {
    let loop = loops.withLock { loops -> Loop? in
      guard let loop = loops[address], let last = loop.calls.indices.last else { return nil }
      let ending = stops ? .stopped : loop.calls[last]
      loop.calls = loop.calls.map { $0 ?? .handledWork }
      loop.calls[last] = ending ?? .handledWork
      return loop
    }
    if let loop { scheduler.wake(loop.key, all: true) }
    return loop != nil
  }

  /// Runs the caller's own loop.
  func run(for limit: Duration?, returnsAfterWork: Bool, runsWhenEmpty: Bool = false) -> Ending {
    let isMain = Carrier.onThisThread?.isMain == true
    guard let loop = loopOfCaller else { return .finished }
    loops.withLock { _ in loop.calls.append(nil) }
    defer { loops.withLock { _ in _ = loop.calls.popLast() } }
    // On the main thread, a block of the main queue keeps that queue.
    let lend = { (waiter: Waiter) in
      if isMain {
        (waiter.keptLanes, waiter.wakesAfterWork) = (waiter.job.path.count - 1, returnsAfterWork)
      }
    }
    if limit == .zero { waits.offerTurn(yields: true, prepare: lend) }
    let end = limit.map { timeline.elapsed + $0 }
    while true {
      workOff(loop)
      var (ending, wakes): (Ending?, Int) = (nil, 0)
      let left = end.map { max($0 - timeline.elapsed, .zero) }
      let outcome = waits.block(on: .runLoop, key: loop.key, timeout: left, prepare: lend) {
        wakes += 1
        return loops.withLock { _ in
          ending = loop.calls[loop.calls.count - 1].take()
          if isMain, wakes > 1 { ending = ending ?? .handledWork }
          if !isMain, !runsWhenEmpty, !loop.hasWork {
            ending = ending == .stopped ? ending : .finished
          }
          if ending == .handledWork, !returnsAfterWork { ending = nil }
          return ending != nil || !loop.pending.isEmpty
        }
      }
      if let ending { return ending }
      guard outcome == .done else { return outcome == .left ? .finished : .timedOut }
    }
  }

  /// Blocks until `isDone`, and lets everything run that needs the caller's thread.
  func serve(key: UnsafeRawPointer, until isDone: () -> Bool) {
    let isMain = Carrier.onThisThread?.isMain == true
    while !isDone() {
      let loop = isMain ? nil : loopOfCaller
      if let loop { workOff(loop) }
      let outcome = waits.block(on: .timeline, key: loop?.key ?? key) { waiter in
        if isMain { waiter.keptLanes = 0 }
      } until: {
        isDone() || loops.withLock { _ in loop?.pending.isEmpty == false }
      }
      if outcome == .left { return }
    }
  }

  /// The key at which `serve` waits, if the caller's thread has a loop of its own.
  var keyOfCaller: UnsafeRawPointer? {
    Carrier.onThisThread?.isMain == true ? nil : loopOfCaller?.key
  }

  private var loopOfCaller: Loop? {
    guard let carrier = Carrier.onThisThread else { return nil }
    let address = addresses.withLock { $0[ObjectIdentifier(carrier)] }
    return carrier.isMain || address != nil ? loops.withLock { $0[address] } : nil
  }

  private func workOff(_ loop: Loop) {
    loops.withLock { _ in loop.hasRun = true }
    while let work = loops.withLock({ _ in loop.pending.isEmpty ? nil : loop.pending.removeFirst() }
    ) { work() }
  }

  private func enqueue(_ work: @escaping () -> Void, on address: Address) -> Bool {
    guard address != nil else {
      queues.submitToMainThread(work)
      return true
    }
    guard let loop = loops.withLock({ $0[address] }) else { return false }
    loops.withLock { _ in loop.pending.append(work) }
    scheduler.wake(loop.key, all: true)
    return true
  }

  private func fail(_ message: String, at callers: [CodeAddress]) {
    timeline.fail(message, calledFrom: callers)
  }

  private static let timerNeverFires = """
    A Timer was added to a run loop that no thread of the simulation runs, so it would never fire.

    Schedule it on the main actor, or add it to RunLoop.main. In an actor or on a queue, use \
    Task.sleep or a dispatch timer source.
    """

  private static let blockNeverRuns = """
    A block was given to a run loop that no thread of the simulation runs, so it would never run.

    Use RunLoop.main, or start the loop's thread inside the simulation.
    """
}
