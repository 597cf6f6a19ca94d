import Foundation

// The second step: a stub, a named host or the handler gives a plan, or else the test fails.
extension Exchange {
  func match(
    _ request: ReceivedRequest, by routes: Routes, then done: @escaping @Sendable () -> Void
  ) {
    let search = Search(request: request, routes: routes, remaining: routes.stubs, done: done)
    if let timeline = context.timeline, let key = state.withLock({ $0.matchKey }),
      context.isExplored || routes.stubs.contains(where: \.dependsOnOrder)
    {
      timeline.runInOrder(key: key) { self.resume(search, mayRunUserCode: false) }
    } else {
      resume(search, mayRunUserCode: false)
    }
  }

  private struct Search: Sendable {
    let request: ReceivedRequest
    let routes: Routes
    var remaining: StubTable.Candidates
    let done: @Sendable () -> Void
  }

  /// Tries each stub once. Returns false if it came to a closure of the user's, and changed threads.
  @discardableResult
  private func resume(_ search: Search, mayRunUserCode: Bool) -> Bool {
    var search = search
    while true {
      let before = search.remaining
      guard let stub = search.remaining.next() else { break }
      switch stub.answer(search.request, mayRunUserCode: mayRunUserCode) {
      case .declined: continue
      case .needsUserCode:
        search.remaining = before
        runUserCode { [search] in self.resume(search, mayRunUserCode: true) }
      case .plan(let plan, let observers) where observers.isEmpty:
        finish(search, with: plan)
        return true
      case .plan(let plan, let observers):
        runUserCode { [search] in
          for observe in observers { observe(search.request.urlRequest) }
          self.finish(search, with: plan)
        }
      }
      return false
    }
    runUserCode { [search] in
      self.answerWithoutStub(search.request, search.routes)
      search.done()
    }
    return false
  }

  private func finish(_ search: Search, with plan: ResponsePlan) {
    carryOut(plan, for: search.request, conditions: search.routes.conditions)
    search.done()
  }

  /// Closures must stay off Foundation's queue, which all sessions share and cannot re-enter.
  private func runUserCode(_ work: @escaping @Sendable () -> Void) {
    server.intake.begin()
    DispatchQueue(label: "Understudy.Matching").async {
      self.context.inTest { Server.$isInMatchingClosure.withValue(true, operation: work) }
      self.server.intake.end()
    }
  }

  private func answerWithoutStub(_ request: ReceivedRequest, _ routes: Routes) {
    if let passThrough = routes.passThrough {
      let cancel = passThrough.forward(request, in: context, settings: connection.settings) {
        self.carryOut($0, for: request, conditions: routes.conditions)
      }
      track(.upstream, cancel: cancel)
    } else if let handler = routes.handler {
      server.closures.begin()
      DispatchQueue(label: "Understudy.Handler").async {
        handler.scope.run {
          let plan = ResponsePlan { try handler.answer(request.urlRequest) }
          self.carryOut(plan, for: request, conditions: routes.conditions)
        }
        self.server.closures.end()
      }
    } else {
      fail(server.refuse(request, in: context))
    }
  }
}
