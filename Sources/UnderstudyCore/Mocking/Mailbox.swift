/// Hands each request, post, call or lookup to at most one caller that waits for the next.
package final class Mailbox<Item>: Sendable {
  /// An item need not be `Sendable`, because the mailbox never touches it again once it is handed
  /// over.
  private typealias Handover = Wait<Result<UncheckedSendable<Item>, Absence>>

  private struct State {
    var unclaimed: ArraySlice<Item> = []
    var claims: [(isWanted: @Sendable (Item) -> Bool, wait: Handover)] = []
    var closing: Absence?
  }

  /// Why nothing was handed over.
  package struct Absence: Error {
    /// Such as "none came in 10 s of real time".
    package let reason: String
    /// What to do about it, where the cause is known.
    package let advice: String?
  }

  private let asyncForm: String
  private let state = Locked(State())

  /// `asyncForm` is how a test awaits the next item, for the advice to one that blocks.
  package init(asyncForm: String = "the async form") { self.asyncForm = asyncForm }

  /// Call this outside the mock's lock, once the item's answer is scheduled or held.
  package func add(_ item: Item) {
    // A waiting caller may have timed out just now. The item then goes to the next one.
    while let claim = takeClaim(orKeep: item), !claim.answer(.success(UncheckedSendable(item))) {}
  }

  /// Removes the unclaimed items for which `isStale` is true. It is called with the lock held.
  package func discard(where isStale: (Item) -> Bool) {
    _ = state.withLock { state in
      defer { state.unclaimed.removeAll(where: isStale) }
      return state.unclaimed
    }
  }

  /// Fails the callers that are waiting for an item, and any later ones that would have to wait.
  package func close(because reason: String, advice: String) {
    let closing = Absence(reason: reason, advice: advice)
    let claims = state.withLock { state in
      defer { (state.claims, state.closing) = ([], closing) }
      return state.claims
    }
    for claim in claims { claim.wait.answer(.failure(closing)) }
  }

  /// Returns the oldest unclaimed item that `isWanted` accepts, and waits for one if there is none.
  ///
  /// `isWanted` is called with the lock held, so it must not be the user's code. If nothing comes
  /// within `limit`, the test fails with the message from `explain`, and this throws. The limit
  /// counts virtual time while the timeline is advancing, and otherwise real time in which the
  /// process is idle.
  package func next(
    _ subject: @escaping @autoclosure @Sendable () -> String, within limit: Duration?,
    in context: MockContext, at site: CallSite,
    isolation: isolated (any Actor)? = #isolation,
    where isWanted: @escaping @Sendable (Item) -> Bool = { _ in true },
    orFail explain: (Absence) -> String
  ) async throws -> Item {
    let outcome = try await claim(
      .deferred(subject), isWanted, within: limit, in: context, at: site
    ).outcome()
    return try item(of: outcome, in: context, at: site, explain)
  }

  /// Does the same by blocking the thread.
  package func blockForNext(
    _ subject: @escaping @autoclosure @Sendable () -> String, within limit: Duration?,
    in context: MockContext, at site: CallSite,
    where isWanted: @escaping @Sendable (Item) -> Bool = { _ in true },
    orFail explain: (Absence) -> String
  ) throws -> Item {
    let outcome = try claim(.deferred(subject), isWanted, within: limit, in: context, at: site)
      .block()
    return try item(of: outcome, in: context, at: site, explain)
  }

  private func takeClaim(orKeep item: Item) -> Handover? {
    state.withLock { state in
      let index = state.claims.firstIndex { $0.isWanted(item) }
      if index == nil { state.unclaimed.append(item) }
      return index.map { state.claims.remove(at: $0).wait }
    }
  }

  private func claim(
    _ subject: EventLabel, _ isWanted: @escaping @Sendable (Item) -> Bool, within limit: Duration?,
    in context: MockContext, at site: CallSite
  ) throws -> Handover {
    context.checkOwner(at: site)
    if let limit, limit < .zero {
      throw context.failAndStop(
        "The time to wait is negative: \(limit.readable). Pass zero or more.", at: site)
    }
    let wait = Handover()
    let isWaiting = state.withLock { state in
      if let index = state.unclaimed.firstIndex(where: isWanted) {
        let isFirst = index == state.unclaimed.startIndex
        let item = isFirst ? state.unclaimed.removeFirst() : state.unclaimed.remove(at: index)
        return !wait.answer(.success(UncheckedSendable(item)))
      }
      if let closing = state.closing { return !wait.answer(.failure(closing)) }
      state.claims.append((isWanted, wait))
      return true
    }
    guard isWaiting else { return wait }
    wait.whenEnded { [state, id = ObjectIdentifier(wait)] _ in
      state.withLock { $0.claims.removeAll { ObjectIdentifier($0.wait) == id } }
    }
    if let timeline = context.timeline ?? Timeline.running {
      timeline.participant { AwaitedItems() }.add(
        .deferred { "\(subject.text) (\(site))" }, for: wait)
      if let limit, limit <= .longestDelay {
        scheduleDeadline(of: wait, after: limit, on: timeline, at: site)
      }
    }
    return context.runtime.watch(wait, for: .answer(within: limit))
  }

  /// An item that arrives exactly at the deadline is in time, so the deadline is the last event of
  /// its instant.
  private func scheduleDeadline(
    of wait: Handover, after limit: Duration, on timeline: Timeline, at site: CallSite
  ) {
    let absence = Absence(
      reason:
        "none came within \(limit.readable), by \((timeline.elapsed + limit).readable) on the timeline",
      advice: "If it is meant to come later, allow more time.")
    // Exploration reorders the events of one instant.
    let delay = timeline.choices == nil ? limit : limit + .nanoseconds(1)
    let deadline = MockContext(kind: .event, of: timeline).schedule(
      after: delay, label: "end of a wait of \(limit.readable)", at: site,
      options: [.silent, .finite], order: .inherited(rank: .max)
    ) { wait.answer(.failure(absence)) }
    wait.whenEnded { _ in deadline.cancel() }
  }

  private func item(
    of outcome: Handover.Outcome, in context: MockContext, at site: CallSite,
    _ explain: (Absence) -> String
  ) throws -> Item {
    let absence: Absence
    switch outcome {
    case .answered(.success(let item)): return item.value
    case .cancelled: throw CancellationError()
    case .answered(.failure(let closing)): absence = closing
    case .givenUp(let timeout):
      absence = Absence(
        reason: timeout.cause == .deadlock
          ? "none can come" : "none came in \(timeout.limit.readable) of real time",
        advice: timeout.advice(asyncForm: asyncForm))
    }
    throw context.failAndStop(explain(absence), at: site)
  }
}
