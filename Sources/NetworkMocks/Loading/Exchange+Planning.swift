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

  /// `hasTravelled` is for a plan that another has led to, once the latency has passed.
  private func schedule(
    _ plan: ResponsePlan, for request: ReceivedRequest, _ conditions: NetworkConditions,
    hasTravelled: Bool = false
  ) {
    let plan = plan.withFault(drawnBy: context, for: request)
    let conditions = plan.conditions ?? conditions
    let delay = plan.rules.drawDelay(in: context, for: request.summary)
    let range = hasTravelled && plan.conditions == nil ? .zero ... .zero : conditions.latency
    let latency = context.pick(range, for: "latency of \(request.summary)")
    wait(delay + latency, for: .response, of: request) {
      guard let hold = plan.rules.hold else { return self.produce(plan, for: request, conditions) }
      self.startTimeouts(for: request)
      self.note("held")
      self.setRacing(true)
      // A hold that is never released must keep neither itself nor a finished exchange alive.
      var released = plan
      released.rules.set(.hold(nil))
      let isHeld = hold.keeps { [weak self, released] in
        self?.produce(released, for: request, conditions)
      }
      if !isHeld { self.produce(released, for: request, conditions) }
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
    case .lookedUp(let lookUp):
      schedule(lookUp(request), for: request, conditions, hasTravelled: true)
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
          self.schedule(result, for: request, conditions, hasTravelled: true)
        }
        // Cancelling runs the user's cancellation handlers, which must stay off Foundation's queue.
        self.track(.closure) { if isRunning.value { Server.cleanUp.async { task.cancel() } } }
      }
    }
  }
}

extension ResponsePlan {
  fileprivate var reachesServer: Bool {
    let failuresToConnect: [URLError.Code?] = [
      .notConnectedToInternet, .cannotFindHost, .dnsLookupFailed, .cannotConnectToHost,
      .secureConnectionFailed, .serverCertificateUntrusted,
    ]
    return switch source {
    case .failure(let error): !failuresToConnect.contains((error as? URLError)?.code)
    case .transportFailure(let code): !failuresToConnect.contains(code)
    case .fixed, .silence, .computed, .lookedUp: true
    }
  }
}
