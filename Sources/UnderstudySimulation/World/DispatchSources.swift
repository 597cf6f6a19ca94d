import CUnderstudySimulation
import Foundation

/// The dispatch sources that a simulation has made.
///
/// Every change of a source, whoever makes it, ends in `update`, which works out what that calls for.
final class DispatchSources: Sendable {
  /// Sendable because the lock of `all` guards its variables.
  private final class Source: @unchecked Sendable {
    let address: UnsafeMutableRawPointer
    let queue: SystemQueue
    let kind: us_source_kind
    var handlers: [us_source_change: SubmittedBlock] = [:]
    var isActive = false
    var suspensions = 0
    var isCancelled = false
    /// What has happened since the handler last ran, and what the handler that is running sees.
    var data = (pending: UInt(0), shown: UInt(0))
    var hasJob = false
    var isReleased = { false }
    /// Keeps another object from getting its address.
    var reference: DispatchReference?
    var timer: (due: Duration, interval: Duration?, leeway: Duration, label: String)?
    var event: ScheduledEvent?
    var endRealWork: (@Sendable () -> Void)?
    /// The real handler waits for this, since the real source would fire again at once.
    var realHandler: SystemSemaphore?

    init(_ address: UnsafeMutableRawPointer, queue: SystemQueue, kind: us_source_kind) {
      (self.address, self.queue, self.kind) = (address, queue, kind)
    }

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

  private let scheduler: Scheduler
  private let queues: Queues
  private let timeline: Timeline
  private let all = Locked<[UnsafeMutableRawPointer: Source]>([:])

  init(_ scheduler: Scheduler, queues: Queues, timeline: Timeline) {
    (self.scheduler, self.queues, self.timeline) = (scheduler, queues, timeline)
  }

  /// The source ends with `owner`, for a system on which nothing tells of its release.
  func add(
    _ address: UnsafeMutableRawPointer, on queue: SystemQueue, kind: us_source_kind,
    owner: AnyObject? = nil
  ) {
    let source = Source(address, queue: queue, kind: kind)
    if !Scheduler.seesAllQueues { source.reference = DispatchReference(address) }
    if let owner {
      source.isReleased = { [weak owner] in owner == nil }
      _ = timeline.participant { ReleaseCheck(self) }
    }
    us_watch(address)
    all.withLock { $0[address] = source }
    guard kind == .file || kind == .otherEvents else { return }
    scheduler.locked { scheduler.noteOutside("a dispatch source waits for real events") }
    let handler = { [self] in takeRealEvent(of: source) }
    withBlock(handler) {
      us_system_set_event_handler(address, $0)
    }
  }

  func setTimer(
    of address: UnsafeMutableRawPointer, delay: Duration?, interval: Duration?, leeway: Duration
  ) {
    let callers = CodeAddress.callers
    let (now, interval) = (timeline.elapsed, interval.map { max($0, .nanoseconds(1)) })
    let isKnown = update(all.withLock { $0[address] }) { source in
      let label =
        interval.map { "repeating \($0.readable) timer source" }
        ?? "\((delay ?? .zero).readable) timer source"
      source.timer = delay.map {
        (now + $0, interval, min(leeway, (interval ?? .longestDelay) / 2), label)
      }
      source.data.pending = 0
      source.event.take()?.cancel()
    }
    guard !isKnown else { return }
    timeline.fail(
      "A dispatch timer source that was made before the simulation was scheduled in it, and cannot "
        + "fire in virtual time.\n\nMake its owner inside the simulation.", calledFrom: callers)
  }

  // Each of these returns false, or nil, for a source that is not the simulation's.

  func setHandler(
    _ block: SubmittedBlock?, of address: UnsafeMutableRawPointer, for change: us_source_change
  ) -> Bool {
    var old: SubmittedBlock?
    defer { withExtendedLifetime(old) {} }
    return update(all.withLock { $0[address] }) {
      (old, $0.handlers[change]) = ($0.handlers[change], block)
    }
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
    if change == .release, source != nil { us_unwatch(address) }
    return update(source) { source in
      switch change {
      case .resume where source.suspensions > 0: source.suspensions -= 1
      case .resume, .activate: source.isActive = true
      case .suspend: source.suspensions += 1
      case .cancel, .release: source.isCancelled = true
      }
    }
  }

  func end() {
    for source in all.replace(with: [:]).values {
      us_unwatch(source.address)
      if source.kind == .file || source.kind == .otherEvents { us_system_cancel(source.address) }
      var handlers: [us_source_change: SubmittedBlock] = [:]
      update(source) { source in
        swap(&handlers, &source.handlers)
        (source.isCancelled, source.hasJob) = (true, true)
        source.realHandler.take()?.signal()
      }
    }
  }

  // MARK: Following up

  @discardableResult
  private func update(_ source: Source?, _ change: (Source) -> Void) -> Bool {
    guard let source else { return false }
    var endRealWork: (@Sendable () -> Void)?
    let needsJob = all.withLock { _ in
      change(source)
      if !source.isListening {
        source.event.take()?.cancel()
      } else if source.event == nil {
        arm(source)
      }
      if !source.isListening { endRealWork = source.endRealWork.take() }
      if source.isListening, source.kind == .file, source.endRealWork == nil {
        source.endRealWork = scheduler.beginRealWork("a dispatch source on a file")
      }
      let hasWork =
        source.isCancelled
        ? !source.handlers.isEmpty : source.data.pending != 0 || source.handlers[.activate] != nil
      guard hasWork, source.isResumed, !source.hasJob else { return false }
      source.hasJob = true
      return true
    }
    if needsJob { queues.submit(to: source.queue) { [self] in callHandler(of: source) } }
    endRealWork?()
    return true
  }

  /// Call it with the lock held.
  private func arm(_ source: Source) {
    guard let (due, interval, leeway, label) = source.timer else { return }
    let context = MockContext(kind: .timer, of: timeline)
    let lateness =
      leeway > .zero ? context.pick(.zero...leeway, for: "lateness of the \(label)") : .zero
    source.event = context.schedule(
      after: due + lateness - timeline.elapsed, label: label, at: CallSite("", "", 0),
      options: .silent
    ) { [self] in
      context.note("\(label) fired")
      update(source) { source in
        // One that was suspended counts the ticks that it has missed.
        let ticks = interval.map { Int(max((timeline.elapsed - due) / $0, 0)) + 1 } ?? 1
        source.data.pending &+= UInt(ticks)
        (source.timer, source.event) = (interval.map { (due + $0 * ticks, $0, leeway, label) }, nil)
      }
    }
  }

  private func callHandler(of source: Source) {
    var (handler, ended): (SubmittedBlock?, [us_source_change: SubmittedBlock]) = (nil, [:])
    var realHandler: SystemSemaphore?
    all.withLock { _ in
      guard source.isResumed else { return }
      if source.isCancelled { swap(&ended, &source.handlers) }
      handler = source.isCancelled ? ended[.cancel] : source.handlers.removeValue(forKey: .activate)
      guard handler == nil || source.isCancelled else { return }
      realHandler = source.realHandler.take()
      guard !source.isCancelled, source.data.pending != 0 else { return }
      (handler, source.data) = (source.handlers[.resume], (0, source.data.pending))
    }
    handler?.run()
    realHandler?.signal()
    update(source) { $0.hasJob = false }
  }

  private func takeRealEvent(of source: Source) {
    let handled = SystemSemaphore()
    update(source) { source in
      guard !source.isCancelled else { return handled.signal() }
      // The end of a file is an event with no bytes.
      (source.data.pending, source.realHandler) = (
        max(us_system_source_data(source.address), 1), handled
      )
    }
    _ = handled.wait(seconds: nil)
  }
}
