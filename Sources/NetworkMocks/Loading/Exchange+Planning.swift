import Foundation

// The third step: what comes before a response. That is the upload, a fault, a delay and a hold.
extension Exchange {
  func carryOut(_ plan: ResponsePlan, for request: ReceivedRequest, conditions: NetworkConditions) {
    guard let body = request.urlRequest.httpBody, !body.isEmpty, plan.reachesServer else {
      return schedule(plan, for: request, conditions)
    }
    let whole = Chunk(data: body)
    let pieces = (plan.conditions ?? conditions).bytesPerSecond.map(whole.paced) ?? [whole]
    upload(pieces[...], after: 0, of: request) { self.schedule(plan, for: request, conditions) }
  }

  private func upload(
    _ pieces: ArraySlice<Chunk>, after sent: Int, of request: ReceivedRequest,
    then next: @escaping @Sendable () -> Void
  ) {
    guard let piece = pieces.first else { return next() }
    wait(piece.gap, for: .upload, of: request) {
      let (total, expected) = (sent + piece.data.count, request.urlRequest.httpBody?.count ?? 0)
      self.connection.deliver([.sent(bytes: piece.data.count, inAll: total, expected: expected)])
      if piece.gap > .zero {
        self.noticeActivity()
        if total == expected { self.note("uploaded \(Wording.count(total, "byte"))") }
      }
      self.upload(pieces.dropFirst(), after: total, of: request, then: next)
    }
  }

  private func schedule(
    _ plan: ResponsePlan, for request: ReceivedRequest, _ conditions: NetworkConditions
  ) {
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
    switch plan.source {
    case .fixed: deliver(plan, to: request, conditions)
    case .failure(let error): fail(error)
    case .transportFailure(let code): fail(with: code)
    case .silence: startTimeouts(for: request)
    case .lookedUp(let lookUp): schedule(lookUp(request), for: request, conditions.afterLatency)
    case .computed(let compute, let scope):
      startTimeouts(for: request)
      server.closures.begin()
      let isRunning = Locked(true)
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
          isRunning.replace(with: false)
          self.schedule(result, for: request, conditions.afterLatency)
        }
        // Cancelling runs the user's cancellation handlers, which must stay off Foundation's queue.
        self.track(.closure) { if isRunning.value { Server.cleanUp.async { task.cancel() } } }
      }
    }
  }
}

extension NetworkConditions {
  /// For a plan that another leads to, once the latency has passed.
  fileprivate var afterLatency: NetworkConditions {
    NetworkConditions(latency: .zero, bytesPerSecond: bytesPerSecond)
  }
}

extension ResponsePlan {
  fileprivate var reachesServer: Bool {
    switch source {
    case .failure, .transportFailure: false
    case .fixed, .silence, .computed, .lookedUp: true
    }
  }
}
