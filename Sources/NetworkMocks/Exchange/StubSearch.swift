import Foundation

/// Tries each stub that may answer a request, the newest first, once.
///
/// It stays on the caller's thread until it meets a closure of the user's. Those must stay off
/// Foundation's queue, which all sessions share and cannot re-enter.
struct StubSearch: Sendable {
  let request: ReceivedRequest
  var remaining: StubTable.Candidates
  let server: Server
  let context: MockContext
  /// Gets the stub's plan, or nil if no stub answers.
  let finish: @Sendable (ResponsePlan?) -> Void

  /// Returns false if the search goes on on another thread.
  @discardableResult
  func run(mayRunUserCode: Bool = false) -> Bool {
    var search = self
    while true {
      let before = search
      guard let stub = search.remaining.next() else { break }
      switch stub.answer(request, mayRunUserCode: mayRunUserCode) {
      case .declined: continue
      case .needsUserCode: runUserCode { before.run(mayRunUserCode: true) }
      case .plan(let plan, let observers) where observers.isEmpty:
        finish(plan)
        return true
      case .plan(let plan, let observers):
        runUserCode {
          for observe in observers { observe(request.urlRequest) }
          finish(plan)
        }
      }
      return false
    }
    // Explaining the miss runs the stubs' closures.
    runUserCode { finish(nil) }
    return false
  }

  private func runUserCode(_ work: @escaping @Sendable () -> Void) {
    server.intake.begin()
    DispatchQueue(label: "Understudy.Matching").async {
      context.inTest { Server.$isInMatchingClosure.bind(true, during: work) }
      server.intake.end()
    }
  }
}
