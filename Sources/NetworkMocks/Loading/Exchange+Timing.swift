import Foundation

extension Exchange {
  enum Awaited: String {
    case upload = "upload of"
    case response = "response to"
    case chunk = "next chunk of"
  }

  /// Runs `next` after `delay`, or at once if there is none, unless a timeout comes first.
  func wait(
    _ delay: Duration, for awaited: Awaited, of request: ReceivedRequest,
    then next: @escaping @Sendable () -> Void
  ) {
    guard delay > .zero else { return next() }
    startTimeouts(for: request)
    // In real time the event can fire, and schedule the next, before `schedule` has returned. So
    // the slot is claimed first, or this event would take the place of its successor.
    let slot = Locked<ScheduledEvent?>(nil)
    track(.step) { slot.value?.cancel() }
    let event = schedule(
      awaited.rawValue, of: request, after: delay, options: awaited == .response ? [] : .finite,
      next)
    slot.replace(with: event)
    if isOver { event.cancel() }
  }

  /// Starts the timeouts that are not running. A request that never waits needs none.
  func startTimeouts(for request: ReceivedRequest) {
    let settings = connection.settings
    start(.idleTimeout, after: settings.idleTimeout(of: request.urlRequest), request)
    // The default of a week would only be noise in the list of pending events.
    if settings.resourceTimeout != SessionSettings.defaultResourceTimeout {
      start(.resourceTimeout, after: settings.resourceTimeout, request)
    }
  }

  /// Only the resource timeout runs while a request waits for the network to come back.
  func startConnectivityTimeout(for request: ReceivedRequest) {
    let seconds = connection.settings.resourceTimeout
    guard seconds == SessionSettings.defaultResourceTimeout else {
      return start(.resourceTimeout, after: seconds, request)
    }
    // A week of real time would be a hang.
    let delay: Duration = context.timeline == nil ? .never : .seconds(seconds)
    let event = schedule("connectivity for", of: request, after: delay) {
      self.fail(with: .timedOut)
    }
    track(.step) { event.cancel() }
  }

  /// The idle timeout starts afresh whenever something arrives.
  func noticeActivity() {
    track(.idleTimeout, cancel: nil)
  }

  private func start(_ timeout: Pending, after seconds: TimeInterval, _ request: ReceivedRequest) {
    // Whole nanoseconds, so that 0.3 is the same instant as .milliseconds(300).
    let delay = Duration.nanoseconds(Duration(clampingSeconds: seconds).nanoseconds)
    guard delay > .zero, delay <= .longestDelay, !isTracking(timeout) else { return }
    let event = schedule("timeout of", of: request, after: delay) {
      self.pointOutRealTimeout(of: request, after: delay)
      self.fail(with: .timedOut)
    }
    track(timeout) { event.cancel() }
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
    _ label: String, of request: ReceivedRequest, after delay: Duration, options: EventOptions = [],
    _ action: @escaping @Sendable () -> Void
  ) -> ScheduledEvent {
    context.scheduleAwaited(
      after: delay, label: "\(label) \(request.summary)", options: options.union(.silent),
      order: .racing(key: raceKey ?? "")
    ) { error in
      // A session keeps an unfinished task for ever, so each must end when time will not move again.
      error is CancellationError ? self.fail(with: .cancelled) : self.fail(error)
    } _: {
      self.setRacing(false)
      action()
    }
  }
}
