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

  /// Tells requests apart by method and URL, then by stub, then by body.
  func raceKey(for request: ReceivedRequest) -> String {
    let place = Array(stubs.reversed()).lastIndex { $0.mayAnswer(request) }
    var body = request.urlRequest.httpBody ?? Data()
    // An encoder may write the members of an object in any order.
    if let json = try? JSONSerialization.jsonObject(with: body) {
      body = (try? JSONSerialization.data(withJSONObject: json, options: .sortedKeys)) ?? body
    }
    return
      "\(request.summary)\0\(place ?? 0)\0\(String(decoding: body.prefix(4096), as: UTF8.self))"
  }
}

extension Exchange {
  /// Finds what answers a request: a stub, a named host, the handler, or else a failure.
  func route(_ request: ReceivedRequest, by routes: Routes) {
    guard let timeline = context.timeline, let raceKey,
      context.isExplored || routes.stubs.contains(where: \.dependsOnOrder)
    else { return match(request, routes) }
    timeline.runInOrder(key: raceKey) { self.match(request, routes) }
  }

  private func match(_ request: ReceivedRequest, _ routes: Routes) {
    // A test that awaits the request goes on only once its answer has been scheduled.
    let announce: @Sendable () -> Void = { self.server.arrivals.add(request.urlRequest) }
    if routes.isOffline {
      fail(with: .notConnectedToInternet)
    } else if !answerFromStub(request, routes, mayRunUserCode: false) {
      server.intake.begin()
      // Closures must stay off Foundation's queue, which all sessions share and cannot re-enter.
      return DispatchQueue(label: "Understudy.Matching").async {
        self.context.inTest {
          if !self.answerFromStub(request, routes, mayRunUserCode: true) {
            self.answerWithoutStub(request, routes)
          }
        }
        announce()
        self.server.intake.end()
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
      server.closures.begin()
      DispatchQueue(label: "Understudy.Handler").async {
        handler.scope.run {
          let plan = ResponsePlan { try handler.answer(request.urlRequest) }
          self.play(plan, for: request, conditions: routes.conditions)
        }
        self.server.closures.end()
      }
    } else {
      fail(server.refuse(request, in: context))
    }
  }
}
