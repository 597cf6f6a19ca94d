/// One awaited call that moves time: wait for rest, fire one event, and again.
struct Driver {
  enum Ending {
    case finished
    case cancelled
    case failed(String)
  }

  let timeline: Timeline
  let goal: Goal
  /// For `run`: whether its body has returned.
  var isBodyDone: (@Sendable () -> Bool)?

  func drive(as id: Int, isolation: isolated (any Actor)? = #isolation) async -> Ending {
    // A timer's fire date that was set from the real clock would age during the wait for rest.
    timeline.reconcileParticipants()
    var repeats: RepeatGuard?
    var hasWaitedInVain = false
    var endlessRepeat: (cause: String, fix: String)?
    while true {
      if let ending = await awaitTurnAtRest(id) { return ending }
      if isBodyDone?() == true { return .finished }
      // Reported only now, when the repeat has scheduled its next event and can be listed.
      if let (cause, fix) = endlessRepeat { return .failed(timeline.diagnosis(cause, fix: fix)) }

      // What tasks had scheduled by the first rest counts as scheduled before the call.
      repeats = repeats ?? timeline.state.withLock { RepeatGuard($0, goal: goal) }
      if let event = timeline.takeEvent(toward: goal) {
        await Self.fire(event)
        endlessRepeat = repeats?.count(event)
        hasWaitedInVain = false
      } else if let isBodyDone {
        if hasWaitedInVain { return .failed(stuckMessage) }
        let change = timeline.state.withLock { state -> OneShot<Void>? in
          state.endStep()
          let isIdle = (state.queue.nextTick() ?? EventQueue.never) == EventQueue.never
          return isIdle ? state.drivers.nextChange() : nil
        }
        // After the limit, look once more: a blocked neighbour may have held up the body.
        if !isBodyDone(), case .timedOut = await change?.wait(limit: timeline.limits.stuck) {
          hasWaitedInVain = true
        }
      } else {
        return .finished
      }
    }
  }

  /// Returns nil when the process is at rest and this call may fire the next event.
  private func awaitTurnAtRest(
    _ id: Int, isolation: isolated (any Actor)? = #isolation
  ) async -> Ending? {
    while !Task.isCancelled {
      let (generation, limit, hold, change) = timeline.state.withLock { state in
        let hold = state.drivers.holds.first?.reason
        let mustWait = hold != nil || !state.drivers.hasTurn(id)
        return (
          state.drivers.generation, state.limits.busy, hold,
          mustWait ? state.drivers.nextChange() : nil
        )
      }
      if let change {
        // The call that has the turn has limits of its own.
        let outcome = await change.wait(limit: hold == nil ? nil : limit)
        if case .timedOut = outcome, let hold { return giveUp(.realWork(hold), after: limit) }
        continue
      }
      switch await RestWatcher.shared.awaitRest(limit: limit) {
      case .atRest:
        if timeline.state.withLock({ $0.drivers.generation == generation }) { return nil }
      case .notAtRest(let cause): return giveUp(cause, after: limit)
      case .cancelled: return .cancelled
      }
    }
    return .cancelled
  }

  static func fire(_ event: Event, isolation: isolated (any Actor)? = #isolation) async {
    // The process is at rest and this task waits, so nothing else touches the action.
    let action = UncheckedSendable(event.action)
    if event.options.contains(.onMain) {
      await MainActor.run { action.value?() }
    } else {
      action.value?()
    }
  }

  private func giveUp(_ cause: Unrest, after limit: Duration) -> Ending {
    timeline.state.withLock { $0.drivers.hasGivenUp = true }
    return .failed(
      timeline.diagnosis(
        "The timeline cannot move on from \(timeline.elapsed.readable): after \(limit.readable) of "
          + "real time, \(cause.description).", fix: cause.fix))
  }

  private var stuckMessage: String {
    timeline.diagnosis(
      "The timeline is stuck at \(timeline.elapsed.readable): run is still waiting, and nothing is "
        + "\(timeline.pendingCount == 0 ? "scheduled" : "ever due").",
      fix: """
        Gave up after \(timeline.limits.stuck.readable) of real time (timeline.limits.stuck).
        The code may be waiting on a real clock, or on a mock that has no timeline.
        Pass timeline.clock to the code, and make each mock with timeline: timeline.
        """)
  }
}
