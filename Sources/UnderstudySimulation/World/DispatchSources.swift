import CUnderstudySimulation
import Foundation

/// The dispatch sources that a simulation has made or set off.
///
/// Every change of a source, whoever makes it, ends in `update`, which works out what that calls for.
final class DispatchSources: Sendable {
  /// Sendable because the lock of `all` guards its variables.
  private final class Source: @unchecked Sendable {
    let address: UnsafeMutableRawPointer
    let queue: SystemQueue
    let kind: us_source_kind
    /// Its file descriptor or its signal.
    let handle: UInt
    var handlers: [us_handler: SubmittedBlock] = [:]
    var isActive = false
    var suspensions = 0
    var isCancelled = false
    /// What has happened since the handler last ran, and what the handler that is running sees.
    var data = (pending: UInt(0), shown: UInt(0))
    var hasJob = false
    /// Its place in the order of making.
    var serial = 0
    var isReleased = { false }
    /// Keeps another object from getting its address.
    var reference: DispatchReference?
    var timer: (due: Duration, interval: Duration?, leeway: Duration, label: String)?
    /// Whether the timer is due at a date, and so counts the wall clock's jumps as time.
    var followsDate = false
    var event: ScheduledEvent?
    /// Whether the scheduler is polling its file descriptor.
    var isPolled = false
    /// What it last fired for, and how often in a row.
    var spins: (for: Readiness?, count: Int) = (nil, 0)
    /// Whether the real source gets real events yet, for a kind that needs those.
    var isInstalled: Bool
    /// Ends the hold on time that lasts until then.
    var releaseTime: (@Sendable () -> Void)?

    init(_ state: us_source_state, at address: UnsafeMutableRawPointer) {
      (self.address, kind, handle) = (address, state.kind, state.handle)
      queue = state.queue.map(SystemQueue.init) ?? SystemQueue(.global())
      (isActive, isCancelled) = (state.is_active, state.is_cancelled)
      suspensions = Int(state.suspensions)
      isInstalled = state.is_active || kind != .signal && kind != .otherEvents
    }

    var isOnFile: Bool { kind == .read || kind == .write }
    var isResumed: Bool { isActive && suspensions == 0 }
    var isListening: Bool { isResumed && !isCancelled }
  }

  /// Sendable because weak reads are atomic.
  private final class ReleaseCheck: TimelineParticipant, @unchecked Sendable {
    private weak var sources: DispatchSources?

    init(_ sources: DispatchSources) { self.sources = sources }

    func reconcile() {
      for source in sources?.all.value.values.filter({ $0.isReleased() }) ?? [] {
        sources?.change(source.address, by: .release)
      }
    }
  }

  /// All that changes if a handler does something about its file descriptor, or if time passes.
  private struct Readiness: Equatable {
    let bytes: UInt
    let instant: Int64
    let transfers = us_transfer_count()
  }

  /// A descriptor that stays ready, as at the end of a file, makes a real handler spin while time goes
  /// on. So after this many events with the same readiness, a source waits until that changes.
  private static let spinLimit = ExternalWork.seesAllQueues ? 100 : 10_000

  private let scheduler: Scheduler
  private let queues: Queues
  private let timeline: Timeline
  private let all = Locked<[UnsafeMutableRawPointer: Source]>([:])
  private let count = Locked(0)

  init(_ scheduler: Scheduler, queues: Queues, timeline: Timeline) {
    (self.scheduler, self.queues, self.timeline) = (scheduler, queues, timeline)
  }

  func add(_ state: us_source_state) {
    guard let address = state.source else { return }
    let source = Source(state, at: address)
    if !ExternalWork.seesAllQueues { source.reference = DispatchReference(address) }
    source.serial = count.withLock { count in
      count += 1
      return count
    }
    all.withLock { $0[address] = source }
    if source.kind == .signal || source.kind == .otherEvents { forwardRealEvents(of: source) }
    update(source) { _ in }
  }

  /// Has the source end with its Swift object, on a system where nothing announces its release.
  func end(_ address: UnsafeMutableRawPointer, with owner: AnyObject) {
    all.withLock { $0[address]?.isReleased = { [weak owner] in owner == nil } }
    _ = timeline.participant { ReleaseCheck(self) }
  }

  // Each of these returns false, or nil, for a source that is not the simulation's.

  func setTimer(
    of address: UnsafeMutableRawPointer, delay: Duration?, followsDate: Bool, interval: Duration?,
    leeway: Duration
  ) -> Bool {
    let interval = interval.map { max($0, .nanosecond) }
    return update(all.withLock { $0[address] }) { source in
      source.followsDate = followsDate
      let label =
        interval.map { "repeating \($0.readable) timer source" }
        ?? "\((delay ?? .zero).readable) timer source"
      source.timer = delay.map {
        (now(for: source) + $0, interval, min(leeway, (interval ?? .longestDelay) / 2), label)
      }
      source.data.pending = 0
      source.event.take()?.cancel()
    }
  }

  func setHandler(
    _ block: SubmittedBlock?, of address: UnsafeMutableRawPointer, for handler: us_handler
  ) -> Bool {
    var old: SubmittedBlock?
    defer { withExtendedLifetime(old) {} }
    return update(all.withLock { $0[address] }) {
      (old, $0.handlers[handler]) = ($0.handlers[handler], block)
    }
  }

  /// Returns whether any source listens for the signal.
  func deliver(signal: Int32) -> Bool {
    let listeners = all.value.values.filter { $0.kind == .signal && $0.handle == signal }
      .filter { source in all.withLock { _ in source.isActive && !source.isCancelled } }
    for source in listeners.sorted(by: { $0.serial < $1.serial }) {
      update(source) { $0.data.pending += 1 }
    }
    return !listeners.isEmpty
  }

  func merge(_ data: UInt, into address: UnsafeMutableRawPointer) -> Bool {
    update(all.withLock { $0[address] }) { source in
      let old = source.data.pending
      source.data.pending =
        source.kind == .add ? old &+ data : source.kind == .or ? old | data : data
    }
  }

  func data(of address: UnsafeMutableRawPointer) -> UInt? {
    all.withLock { $0[address]?.data.shown }
  }

  @discardableResult
  func change(_ address: UnsafeMutableRawPointer, by change: us_source_change) -> Bool {
    let source = all.withLock { change == .release ? $0.removeValue(forKey: address) : $0[address] }
    return update(source) { source in
      switch change {
      case .resume where source.suspensions > 0: source.suspensions -= 1
      case .resume, .activate: source.isActive = true
      case .suspend: source.suspensions += 1
      case .cancel, .release: source.isCancelled = true
      }
    }
  }

  /// The sources stay as they are, with their handlers. Whoever sets one off later takes it over.
  func end() {
    for source in all.replace(with: [:]).values {
      var handlers: [us_handler: SubmittedBlock] = [:]
      update(source) { source in
        swap(&handlers, &source.handlers)
        (source.isCancelled, source.hasJob) = (true, true)
      }
      // Where the C code keeps them too, they are released with the source.
      if !ExternalWork.seesAllQueues {
        for handler in handlers.values { _ = Unmanaged.passRetained(handler) }
      }
    }
  }

  // MARK: Following up

  @discardableResult
  private func update(_ source: Source?, _ change: (Source) -> Void) -> Bool {
    guard let source else { return false }
    var releaseTime: (@Sendable () -> Void)?
    var needsPolling = false
    let needsJob = all.withLock { _ in
      change(source)
      if !source.isListening {
        source.event.take()?.cancel()
      } else if source.event == nil {
        arm(source)
      }
      if !source.isListening || source.isInstalled {
        releaseTime = source.releaseTime.take()
      } else if source.releaseTime == nil {
        source.releaseTime = scheduler.hold(.realWork("a dispatch source to be installed"))
      }
      guard source.isResumed, !source.hasJob else { return false }
      let hasEvent = source.data.pending != 0 || source.handlers[.registration] != nil
      source.hasJob = source.isCancelled ? !source.handlers.isEmpty : source.isInstalled && hasEvent
      needsPolling = source.isOnFile && source.isListening && !source.hasJob && !source.isPolled
      if needsPolling { source.isPolled = true }
      return source.hasJob
    }
    if needsJob { queues.submit(to: source.queue) { [self] in callHandler(of: source) } }
    if needsPolling { poll(source) }
    releaseTime?()
    return true
  }

  /// Call it with the lock held.
  private func arm(_ source: Source) {
    guard let (due, interval, leeway, label) = source.timer else { return }
    let context = MockContext(kind: .timer, of: timeline)
    let lateness =
      leeway > .zero ? context.pick(.zero...leeway, for: "lateness of the \(label)") : .zero
    source.event = context.schedule(
      after: due + lateness - now(for: source), label: label, at: CallSite("", "", 0),
      options: source.followsDate ? [.silent, .followsDate] : .silent
    ) { [self] in
      context.note("\(label) fired")
      update(source) { source in
        // One that was suspended counts the ticks that it has missed.
        let ticks = interval.map { Int(max((now(for: source) - due) / $0, 0)) + 1 } ?? 1
        source.data.pending &+= UInt(ticks)
        (source.timer, source.event) = (interval.map { (due + $0 * ticks, $0, leeway, label) }, nil)
      }
    }
  }

  private func now(for source: Source) -> Duration {
    source.followsDate ? timeline.agenda.elapsedOnWallClock : timeline.elapsed
  }

  private func callHandler(of source: Source) {
    var (handler, ended): (SubmittedBlock?, [us_handler: SubmittedBlock]) = (nil, [:])
    all.withLock { _ in
      guard source.isResumed else { return }
      if source.isCancelled { swap(&ended, &source.handlers) }
      handler =
        source.isCancelled ? ended[.cancel] : source.handlers.removeValue(forKey: .registration)
      guard handler == nil, !source.isCancelled, source.data.pending != 0 else { return }
      (handler, source.data) = (source.handlers[.event], (0, source.data.pending))
    }
    handler?.run()
    update(source) { $0.hasJob = false }
  }

  // MARK: Real events

  private func poll(_ source: Source) {
    let condition = PolledCondition(fileWait: "a dispatch source on a socket") { [self] in
      let count = UInt(
        us_readiness(Int32(truncatingIfNeeded: source.handle), source.kind == .write))
      let readiness = Readiness(bytes: count, instant: timeline.agenda.elapsedNanoseconds)
      let isOver = all.withLock { _ in
        guard source.isListening else { return true }
        guard count > 0, source.handlers[.event] != nil else { return false }
        source.spins = (readiness, source.spins.for == readiness ? source.spins.count + 1 : 0)
        return source.spins.count < Self.spinLimit
      }
      guard isOver else { return false }
      update(source) { source in
        (source.data.pending, source.isPolled) = (source.isListening ? count : 0, false)
      }
      return true
    }
    scheduler.perform { [scheduler] in scheduler.external.add(condition) }
  }

  private func forwardRealEvents(of source: Source) {
    scheduler.perform { [scheduler] in
      scheduler.external.note("a dispatch source waits for real events")
    }
    let onEvent: () -> Void = { [weak self] in
      let data = us_system_source_data(source.address)
      self?.update(source) {
        $0.data.pending = source.kind == .signal ? $0.data.pending + data : $0.data.pending | data
      }
    }
    withBlock(onEvent) { us_system_set_handler(source.address, .event, $0) }
    guard !source.isInstalled else { return }
    let onRegistration: () -> Void = { [weak self] in self?.update(source) { $0.isInstalled = true }
    }
    withBlock(onRegistration) { us_system_set_handler(source.address, .registration, $0) }
  }
}
