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
    var timers: [(timer: Timer, callers: CallStack)] = []
    var sweeps = SweepSchedule()
    var pending: [() -> Void] = []
    var hasRun = false
    /// For each call that is running it, the innermost last: whether it was stopped, or woken.
    var calls: [Ending?] = []

    var key: UnsafeRawPointer { UnsafeRawPointer(Unmanaged.passUnretained(self).toOpaque()) }
    var hasWork: Bool { !pending.isEmpty || timers.contains { $0.timer.isValid } }
  }

  private let scheduler: Scheduler
  private let queues: Queues
  private let blocking: Blocking
  private let timeline: Timeline
  private let loops = Locked<[Address: Loop]>([nil: Loop()])
  private let added = Locked<[UnsafeMutableRawPointer: Timer]>([:])
  private let addresses = Locked<[ObjectIdentifier: UnsafeMutableRawPointer]>([:])

  init(_ scheduler: Scheduler, queues: Queues, blocking: Blocking, timeline: Timeline) {
    (self.scheduler, self.queues, self.blocking, self.timeline) = (
      scheduler, queues, blocking, timeline
    )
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
        fail(Self.blockNeverRuns, at: .empty)
      }
    }
  }

  /// - Parameter timer: Nil for one that was made with Core Foundation's own functions.
  func add(_ timer: Timer?, to address: Address) {
    let callers = CallStack.current
    guard let timer else {
      return fail("A CFRunLoopTimer cannot be simulated. Use a Timer.", at: callers)
    }
    let isKnown = loops.withLock { loops in
      guard let loop = loops[address] else { return false }
      if loop.sweeps.isDue(at: loop.timers.count) { loop.timers.removeAll { !$0.timer.isValid } }
      if address != nil { loop.timers.append((timer, callers)) }
      return true
    }
    guard isKnown else { return fail(Self.timerNeverFires, at: callers) }
    guard timer.isValid else { return }
    let isNew =
      added.withLock { $0.updateValue(timer, forKey: Unmanaged.passUnretained(timer).toOpaque()) }
      == nil
    if isNew { us_watch(Unmanaged.passUnretained(timer).toOpaque()) }
    // Foundation locks a timer's members.
    let (address, shared) = (UncheckedSendable(address), UncheckedSendable(timer))
    timeline.timerScheduler.add(timer, announcesChanges: ExternalWork.seesAllQueues) {
      [self] fire in
      _ = enqueue(
        {
          fire()
          self.releaseIfInvalid(shared.value)
        }, on: address.value)
    }
  }

  /// A timer was moved or invalidated. Any thread may call it.
  func didChangeTimer(_ address: UnsafeMutableRawPointer) {
    guard let timer = added.withLock({ $0[address] }) else { return }
    timeline.timerScheduler.timerDidChange(timer)
    releaseIfInvalid(timer)
  }

  private func releaseIfInvalid(_ timer: Timer) {
    let address = Unmanaged.passUnretained(timer).toOpaque()
    guard !timer.isValid, added.withLock({ $0.removeValue(forKey: address) }) != nil else { return }
    us_unwatch(address)
    #if REACHES_LIBRARIES
      // Apple's systems release the timer's block now. Foundation on Linux would keep it for good.
      struct Field { var block: @Sendable (Timer) -> Void }
      guard let field = Self.blockOfTimer else { return }
      // It is done later, since the caller may hold a lock, and releasing the block may run a `deinit`.
      timeline.runtime.takeIn { [timer = UncheckedSendable(timer)] in
        field.address(in: timer.value).assumingMemoryBound(to: Field.self).pointee.block = { _ in }
      }
    #endif
  }

  #if REACHES_LIBRARIES
    private static let blockOfTimer = RealWork.run {
      StoredProperty("_fire", of: Timer(timeInterval: 1, repeats: false) { _ in })
        .flatMap { $0.sample is @Sendable (Timer) -> Void ? $0 : nil }
    }
  #endif

  /// A timer that is still valid stays so, with its block, as it would on a real run loop.
  func end() {
    for (address, timer) in added.replace(with: [:]) {
      us_unwatch(address)
      if timer.isValid { _ = Unmanaged.passRetained(timer) }
    }
  }

  func perform(_ work: @escaping () -> Void, on address: Address) {
    if !enqueue(work, on: address) { fail(Self.blockNeverRuns, at: CallStack.current) }
  }

  func refuseObserver() {
    fail(
      "A NotificationQueue, or another observer of a run loop, cannot be simulated.\n\nPost to the center from RunLoop.perform or DispatchQueue.async.",
      at: CallStack.current)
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
    if let loop { wake(loop) }
    return loop != nil
  }

  /// Runs the caller's own loop.
  func run(for limit: Duration?, returnsAfterWork: Bool, runsWhenEmpty: Bool = false) -> Ending {
    let isMain = Carrier.onThisThread?.isMain == true
    guard let loop = loopOfCaller else { return .finished }
    loops.withLock { _ in loop.calls.append(nil) }
    defer { loops.withLock { _ in _ = loop.calls.popLast() } }
    let lending: BlockedJob.Lending = returnsAfterWork ? .untilQueueHasRun : .thread
    if limit == .zero { blocking.yield(lending: .thread) }
    let end = limit.map { timeline.elapsed + $0 }
    while true {
      workOff(loop)
      var (ending, wakes): (Ending?, Int) = (nil, 0)
      let left = end.map { max($0 - timeline.elapsed, .zero) }
      let outcome = blocking.wait(
        on: .runLoop, key: loop.key, timeout: left, lending: lending, polling: nil
      ) {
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

  /// Blocks until the wait has ended, and lets everything run that needs the caller's thread.
  func serve(until wait: Wait<Goal.Outcome>) {
    let isMain = Carrier.onThisThread?.isMain == true
    // The wait needs a key of its own, unless the thread's run loop has one.
    let loop = (isMain ? nil : loopOfCaller) ?? Loop()
    wait.whenEnded { [self] _ in wake(loop) }
    while !wait.hasEnded {
      workOff(loop)
      let outcome = blocking.wait(on: .timeline, key: loop.key, lending: .allLanes, polling: nil) {
        wait.hasEnded || loops.withLock { _ in !loop.pending.isEmpty }
      }
      if outcome == .left { return }
    }
  }

  private func wake(_ loop: Loop) {
    scheduler.perform { [scheduler] in scheduler.wake(loop.key, all: true) }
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
      queues.submit(to: nil, work)
      return true
    }
    guard let loop = loops.withLock({ $0[address] }) else { return false }
    loops.withLock { _ in loop.pending.append(work) }
    wake(loop)
    return true
  }

  private func fail(_ message: String, at callers: CallStack) {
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
