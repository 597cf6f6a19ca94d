import Foundation

/// What could answer a request at the moment it arrived.
struct Routes: Sendable {
  let stubs: FlattenSequence<[StubIndex.Candidates]>
  let handler: Server.Handler?
  let passThrough: PassThrough?
  let conditions: NetworkConditions
  let isOffline: Bool

  init(_ server: Server.State, for request: ReceivedRequest) {
    stubs = server.stubs.candidates(for: request).joined()
    handler = server.handler
    passThrough = server.passThroughs.last { $0.allows(request.url) }
    conditions = server.conditions
    isOffline = server.isOffline
  }
}

extension Exchange {
  /// Finds what answers a request: a stub, a named host, the handler, or else a failure.
  func route(_ request: ReceivedRequest, by routes: Routes) {
    // A test that awaits the request goes on only once its answer has been scheduled.
    let announce: @Sendable () -> Void = { self.server.arrivals.add(request.urlRequest) }
    if routes.isOffline {
      fail(with: .notConnectedToInternet)
    } else if !answerFromStub(request, routes, mayRunUserCode: false) {
      // Closures must stay off Foundation's queue, which all sessions share and cannot re-enter.
      return DispatchQueue(label: "Understudy.Matching").async {
        if !self.answerFromStub(request, routes, mayRunUserCode: true) {
          self.answerWithoutStub(request, routes)
        }
        announce()
      }
    }
    announce()
  }

  private func answerFromStub(_ request: ReceivedRequest, _ routes: Routes, mayRunUserCode: Bool)
    -> Bool
  {
    for stub in routes.stubs {
      switch stub.answer(request, mayRunUserCode: mayRunUserCode) {
      case .declined: continue
      case .needsUserCode: return false
      case .plan(let plan):
        play(plan, for: request, conditions: routes.conditions)
        return true
      }
    }
    return false
  }

  private func answerWithoutStub(_ request: ReceivedRequest, _ routes: Routes) {
    if let passThrough = routes.passThrough {
      let cancel = passThrough.forward(request, in: context, settings: connection.settings) {
        self.play($0, for: request, conditions: routes.conditions)
      }
      track(.upstream, cancel: cancel)
    } else if let handler = routes.handler {
      server.closures.enter()
      handler.scope.run {
        defer { self.server.closures.leave() }
        self.play(
          ResponsePlan { try handler.answer(request.urlRequest) }, for: request,
          conditions: routes.conditions)
      }
    } else {
      fail(server.refuse(request))
    }
  }
}
