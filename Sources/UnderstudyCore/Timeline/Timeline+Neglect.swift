import Foundation

/// Notices a test that awaits something on a timeline that nothing moves.
struct NeglectWatch {
  /// When time last moved, or a task last began to wait.
  var lastTouch = DispatchTime.now()
  var timer: RealTimer?
  /// The XCTest that was running at the last touch.
  var span: XCTestTracker.Span?
  /// Set from the moment that waiters are released until time next moves.
  var neglect: Neglect?
}

/// What a task gets when the wait for a timeline that nothing moves is given up.
struct Neglect: Error, CustomStringConvertible, LocalizedError {
  let description: String
  var isReported: Bool

  var errorDescription: String? { description }
}

// Swift Testing does not tell when a test has ended. So a task that is still waiting may be blocking
// its test, or be left over from one that passed. If that is not known, it only gets an error, and
// the test fails as soon as it shows that it is alive, by moving time or using a mock.
extension Timeline {
  var reasonToGiveUp: (any Error)? {
    if hasEnded { return CancellationError() }
    return state.withLock { $0.watch.neglect }
  }

  /// The options of an event that the calling task is about to wait for.
  var optionsForWaiter: EventOptions {
    reporter.isInOwnersTask ? [.releasesWaiter, .awaitedByOwner] : .releasesWaiter
  }

  /// Whether failures may be the echo of releasing tasks whose test is long over.
  var isPresumedOver: Bool { state.withLock { $0.watch.neglect?.isReported == false } }

  /// Called when a task begins to wait for an event.
  func watchForNeglect() {
    // An explored run is never left alone.
    guard choices == nil else { return }
    let span = XCTestTracker.shared?.currentSpan
    state.withLock { state in
      (state.watch.lastTouch, state.watch.span) = (.now(), span)
      if state.watch.timer == nil { armWatch(&state) }
    }
  }

  /// Called when the test moves time.
  func attend(at site: CallSite) {
    reporter.checkOwner(at: site)
    reportNeglect(at: site)
    state.withLock { ($0.watch.neglect, $0.watch.lastTouch) = (nil, .now()) }
  }

  /// Called when the test shows that it is alive.
  func reportNeglect(at site: CallSite) {
    let neglect = state.withLock { state in
      defer { state.watch.neglect?.isReported = true }
      return state.watch.neglect
    }
    if let neglect, !neglect.isReported { reporter.fail(neglect.description, at: site) }
  }

  func armWatch(_ state: inout TimelineState) {
    state.watch.timer?.cancel()
    let left = state.drivers.isMovingTime ? state.limits.stuck : state.timeUntilNeglected
    state.watch.timer = RealTimer(after: max(left, .milliseconds(1))) { [weak self] in
      guard let self else { return }
      Task.detached { await self.checkForNeglect() }
    }
  }

  private func checkForNeglect() async {
    // On a busy machine the test may only be waiting for its turn.
    var isAtRest = false
    if state.withLock({ $0.isNeglected && $0.queue.hasWaiters }),
      case .atRest = await RestWatcher.shared.awaitRest(limit: limits.busy)
    {
      isAtRest = true
    }
    let pending = isAtRest ? pendingSummary : nil
    let ending = isAtRest ? transcriptEnding : nil
    let released = state.withLock { state -> (events: [Event], failure: String?)? in
      state.watch.timer = nil
      guard state.queue.hasWaiters else { return nil }
      guard isAtRest, state.isNeglected else {
        armWatch(&state)
        return nil
      }
      let events = state.queue.takeWaiters()
      let wasReported = state.watch.neglect?.isReported == true
      let isTestRunning =
        events.contains { $0.options.contains(.awaitedByOwner) }
        || (reporter.isInXCTest && state.watch.span?.endedTest.value == nil)
      let neglect = Neglect(
        description: Wording.paragraphs(
          "A task has waited \(state.limits.stuck.readable) of real time, and "
            + (isHidden ? "nothing has answered." : "nothing has moved the timeline."),
          pending, ending,
          isHidden
            ? "Give the answer before awaiting it, or start the work in a Task and answer then."
            : "Await the work inside timeline.run { … }, or start it in a Task and advance far "
              + "enough.\nIf the test waits for something real, raise timeline.limits.stuck."),
        isReported: wasReported || isTestRunning)
      state.watch.neglect = neglect
      return (events, isTestRunning && !wasReported ? neglect.description : nil)
    }
    guard let released else { return }
    if let failure = released.failure { reporter.fail(failure) }
    for event in released.events { await Driver.fire(event) }
  }
}

extension TimelineState {
  fileprivate var timeUntilNeglected: Duration {
    let passed = DispatchTime.now().uptimeNanoseconds - watch.lastTouch.uptimeNanoseconds
    return limits.stuck - .nanoseconds(passed)
  }

  fileprivate var isNeglected: Bool { !drivers.isMovingTime && timeUntilNeglected <= .zero }
}
