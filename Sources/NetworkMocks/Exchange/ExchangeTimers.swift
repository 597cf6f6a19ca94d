import Foundation

/// The delays and timeouts of one exchange, and whatever else must be cancelled when it ends.
final class ExchangeTimers: Sendable {
  /// There is at most one of each at a time.
  enum Slot {
    case delay, closure, upstream, idleTimeout, resourceTimeout
  }

  /// What a delay stands before. The raw value begins its label.
  enum Awaited: String {
    case upload = "upload of"
    case response = "response to"
    case chunk = "next chunk of"
  }

  /// The request that waits, its place among those that race it, and how to fail it.
  struct Subject: Sendable {
    let request: ReceivedRequest
    let order: TieOrder
    let fail: @Sendable (any Error) -> Void
  }

  private let context: MockContext
  private let settings: SessionSettings
  /// Nil once the exchange has ended.
  private let cancellations = Locked<[Slot: @Sendable () -> Void]?>([:])

  init(context: MockContext, settings: SessionSettings) {
    self.context = context
    self.settings = settings
  }

  /// Keeps the means to cancel something, in place of what held the slot, which is cancelled.
  func set(_ slot: Slot, cancel: (@Sendable () -> Void)?) {
    let stale = cancellations.withLock { all in
      guard all != nil else { return cancel }
      defer { all?[slot] = cancel }
      return all?[slot]
    }
    stale?()
  }

  /// Cancels everything, also what is set later.
  func end() {
    guard let all = cancellations.replace(with: nil), !all.isEmpty else { return }
    for cancel in all.values { cancel() }
  }

  /// Runs `next` after `delay`, unless a timeout comes first.
  func wait(
    _ delay: Duration, for awaited: Awaited, of subject: Subject,
    then next: @escaping @Sendable () -> Void
  ) {
    startTimeouts(for: subject)
    // In real time the event can fire, and schedule the next, before `schedule` has returned. So
    // the slot is claimed first, or this event would take the place of its successor.
    let handle = Locked<ScheduledEvent?>(nil)
    set(.delay) { handle.value?.cancel() }
    let event = schedule(
      awaited.rawValue, of: subject, after: delay, options: awaited == .response ? [] : .finite,
      next)
    handle.replace(with: event)
    if cancellations.withLock({ $0 == nil }) { event.cancel() }
  }

  /// Starts the timeouts that are not running. A request that never waits needs none.
  func startTimeouts(for subject: Subject) {
    start(.idleTimeout, after: settings.idleTimeout(of: subject.request.urlRequest), subject)
    // The default of a week would only be noise in the list of pending events.
    if settings.resourceTimeout != SessionSettings.defaultResourceTimeout {
      start(.resourceTimeout, after: settings.resourceTimeout, subject)
    }
  }

  /// Only the resource timeout runs while a request waits for the network to come back.
  func startConnectivityTimeout(for subject: Subject) {
    let seconds = settings.resourceTimeout
    guard seconds == SessionSettings.defaultResourceTimeout else {
      return start(.resourceTimeout, after: seconds, subject)
    }
    // A week of real time would be a hang.
    let delay: Duration = context.timeline == nil ? .never : .seconds(seconds)
    let event = schedule("connectivity for", of: subject, after: delay) {
      subject.fail(subject.request.error(.timedOut))
    }
    set(.delay) { event.cancel() }
  }

  /// The idle timeout starts afresh whenever something arrives.
  func noticeActivity() { set(.idleTimeout, cancel: nil) }

  private func start(_ timeout: Slot, after seconds: TimeInterval, _ subject: Subject) {
    // Whole nanoseconds, so that 0.3 is the same instant as .milliseconds(300).
    let delay = Duration.nanoseconds(Duration(clampingSeconds: seconds).nanoseconds)
    guard delay > .zero, delay <= .longestDelay, cancellations.withLock({ $0?[timeout] == nil })
    else { return }
    let event = schedule("timeout of", of: subject, after: delay) {
      self.pointOutRealTimeout(of: subject.request, after: delay)
      subject.fail(subject.request.error(.timedOut))
    }
    set(timeout) { event.cancel() }
  }

  /// A test that sits through a long timeout has most likely forgotten to answer.
  private func pointOutRealTimeout(of request: ReceivedRequest, after delay: Duration) {
    guard context.timeline == nil, delay >= context.limits.stuck else { return }
    context.hint(
      """
      \(request.summary) timed out after \(delay.readable) of real time.

      If its stub is held or streams live, call release() or finish(). To test a timeout without \
      waiting for it, make the network with timeline: timeline.
      """)
  }

  private func schedule(
    _ label: String, of subject: Subject, after delay: Duration, options: EventOptions = [],
    _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    context.scheduleAwaited(
      after: delay,
      label: .deferred { [request = subject.request] in "\(label) \(request.summary)" },
      options: options.adding(.silent),
      order: subject.order,
      // A session keeps an unfinished task for ever, so each must end when time will not move again.
      giveUp: { subject.fail($0 is CancellationError ? subject.request.error(.cancelled) : $0) },
      action)
  }
}
