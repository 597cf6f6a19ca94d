import Foundation

/// Tells waiting timelines when the process has come to rest.
///
/// One thread serves all of them, since two watchers would each see the other running. It sleeps
/// while nobody waits. Sendable because `condition` guards `waiters`, `nextTicket` and `hasThread`.
final class RestWatcher: @unchecked Sendable {
  enum Verdict: Sendable {
    case atRest
    case notAtRest(Unrest)
    case cancelled
  }

  private struct Waiter {
    let ticket: Int
    let deadline: DispatchTime
    let verdict: OneShot<Verdict>
  }

  static let shared = RestWatcher()

  private let condition = NSCondition()
  private var waiters: [Waiter] = []
  private var nextTicket = 0
  private var hasThread = false

  func awaitRest(
    limit: Duration, isolation: isolated (any Actor)? = #isolation
  ) async -> Verdict {
    let verdict = OneShot<Verdict>()
    let ticket = enlist(verdict, deadline: .after(limit))
    if case .value(let verdict) = await verdict.wait(limit: nil) { return verdict }
    release(.cancelled) { $0.ticket == ticket }
    return .cancelled
  }

  private func enlist(_ verdict: OneShot<Verdict>, deadline: DispatchTime) -> Int {
    let (ticket, needsThread) = condition.withLock {
      nextTicket += 1
      waiters.append(Waiter(ticket: nextTicket, deadline: deadline, verdict: verdict))
      defer { hasThread = true }
      return (nextTicket, !hasThread)
    }
    condition.signal()
    if needsThread {
      let thread = Thread { self.watch() }
      thread.name = "Understudy"
      thread.qualityOfService = .userInitiated
      thread.start()
    }
    return ticket
  }

  /// Returns whether anyone is still waiting.
  @discardableResult
  private func release(_ verdict: Verdict, where isReleased: (Waiter) -> Bool) -> Bool {
    let (released, hasMore) = condition.withLock {
      let released = waiters.filter(isReleased)
      if !released.isEmpty { waiters.removeAll(where: isReleased) }
      return (released, !waiters.isEmpty)
    }
    for waiter in released { waiter.verdict.resolve(verdict) }
    return hasMore
  }

  private func watch() {
    var detector = RestDetector(threads: makeThreadReader())
    while true {
      condition.withLock { while waiters.isEmpty { condition.wait() } }
      let covered = detector.awaitRest(
        latestTicket: { condition.withLock { nextTicket } },
        shouldContinue: { cause in
          let now = DispatchTime.now()
          return release(.notAtRest(cause)) { $0.deadline < now }
        })
      if let covered { release(.atRest) { $0.ticket <= covered } }
    }
  }
}
