import Foundation

extension Exchange {
  enum Awaited: String {
    case response = "response to"
    case chunk = "next chunk of"
  }

  /// Takes a plan through what comes before its response: a fault, a delay, a hold, a closure.
  func play(_ plan: ResponsePlan, for request: ReceivedRequest, conditions: NetworkConditions) {
    let plan = plan.withFault(drawnBy: context, for: request)
    let conditions = plan.conditions ?? conditions
    let delay = context.pick(plan.delay, for: "delay of \(request.summary)")
    let latency = context.pick(conditions.latency, for: "latency of \(request.summary)")
    wait(delay + latency, for: .response, of: request) {
      guard let hold = plan.hold else { return self.produce(plan, for: request, conditions) }
      self.startTimeouts(for: request)
      self.note("held")
      self.setRacing(true)
      // A hold that is never released must keep neither itself nor a finished exchange alive.
      var released = plan
      released.hold = nil
      hold.enqueue { [weak self, released] in self?.produce(released, for: request, conditions) }
    }
  }

  private func produce(
    _ plan: ResponsePlan, for request: ReceivedRequest, _ conditions: NetworkConditions
  ) {
    guard !isOver else { return }
    // The latency has passed, and must not pass again for a plan that this one leads to.
    let remaining = NetworkConditions(latency: .zero, bytesPerSecond: conditions.bytesPerSecond)
    switch plan.source {
    case .fixed: respond(with: plan, to: request, bytesPerSecond: conditions.bytesPerSecond)
    case .failure(let error): fail(error)
    case .transportFailure(let code): fail(with: code)
    case .silence: startTimeouts(for: request)
    case .lookedUp(let lookUp): play(lookUp(request), for: request, conditions: remaining)
    case .computed(let compute, let scope):
      startTimeouts(for: request)
      server.closures.begin()
      scope.run {
        let task = Task {
          defer { self.server.closures.end() }
          let result: ResponsePlan
          do {
            let response = try await compute(request.urlRequest, plan.pathParameters)
            result = response.checkedPlan(in: self.context).completing(plan)
          } catch {
            result = ResponsePlan(source: .failure(error))
          }
          self.play(result, for: request, conditions: remaining)
        }
        // Cancelling runs the user's cancellation handlers, which must stay off Foundation's queue.
        self.track(.closure) { Server.cleanUp.async { task.cancel() } }
      }
    }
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
      awaited.rawValue, of: request, after: delay, options: awaited == .chunk ? .finite : [], next)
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

  /// The idle timeout starts afresh whenever something arrives.
  func noticeActivity() {
    track(.idleTimeout, cancel: nil)
  }

  private func start(_ timeout: Pending, after seconds: TimeInterval, _ request: ReceivedRequest) {
    // Whole nanoseconds, so that 0.3 is the same instant as .milliseconds(300).
    let delay = Duration.nanoseconds(Duration(clampingSeconds: seconds).nanoseconds)
    guard delay > .zero, delay <= .longestDelay, !isTracking(timeout) else { return }
    let event = schedule("timeout of", of: request, after: delay) { self.fail(with: .timedOut) }
    track(timeout) { event.cancel() }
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
