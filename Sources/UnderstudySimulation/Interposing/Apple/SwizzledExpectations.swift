#if !REACHES_LIBRARIES && canImport(XCTest)
  import CUnderstudySimulation
  import XCTest

  /// Makes XCTest's waits pass in virtual time.
  ///
  /// The simulation waits until the expectations are fulfilled or the timeout has passed. It then calls
  /// XCTest's own method with a timeout of zero, so that XCTest decides the result and reports it.
  final class SwizzledExpectations: Sendable {
    /// XCTest waits at least this long for an `async` test. That wait must never time out, because
    /// XCTest would then go on as if the test had ended.
    private static let endlessTimeout = Duration.seconds(30 * 86_400)
    /// Apple's XCTest evaluates a predicate about once a second.
    private static let predicateInterval = Duration.seconds(1)

    /// How often each expectation that was made or fulfilled in the simulation has been fulfilled.
    /// The expectation is kept so that no other object gets its address.
    private let counts = Locked<[ObjectIdentifier: (expectation: XCTestExpectation, count: Int)]>(
      [:])
    private let waitingLoops = Locked<[RunLoops.Address]>([])

    func receive(_ message: Message, in world: World) -> Bool {
      switch message.raw.pointee.purpose {
      case .makeExpectation:
        guard SimulationContext.current != nil else { return false }
        message.callOriginal()
        count(0, for: message.object(\.result))
        return true
      case .expectNotification:
        // XCTest asks for the default center from its own library, and so gets the real one.
        let center: NotificationCenter? = message.object(\.third)
        return center === RealWork.run { NotificationCenter.default }
          && message.callOriginal(with: [\.third: world.objects.notificationCenter])
      case .fulfill:
        message.callOriginal()
        count(1, for: message.object(\.receiver))
        // This runs with the turn, so it cannot fall between a waiter's check and its wait.
        world.scheduler.perform { [waitingLoops] in
          for loop in waitingLoops.value { _ = world.runLoops.wake(loop, stops: false) }
        }
        return true
      case .awaitExpectationsAsync: return waitInBlock(message, in: world)
      default: return wait(message, in: world)
      }
    }

    private func count(_ fulfillments: Int, for expectation: XCTestExpectation?) {
      guard let expectation else { return }
      counts.withLock {
        $0[ObjectIdentifier(expectation), default: (expectation, 0)].count += fulfillments
      }
    }

    // MARK: The forms of a wait

    /// Forwards the form with a completion handler, which `fulfillment(of:)` calls, to the blocking one.
    private func waitInBlock(_ message: Message, in world: World) -> Bool {
      let expectations: [XCTestExpectation] = message.object(\.first) ?? []
      let waiter: XCTWaiter = message.object(\.receiver) ?? XCTWaiter()
      let (seconds, isOrdered) = (message.raw.pointee.seconds, message.flag(\.second))
      let completion = SubmittedBlock(message.raw.pointee.third, isOwed: true)
      // XCTest documents that this form evaluates predicates on the main actor.
      let needsMainThread = expectations.contains { $0 is XCTNSPredicateExpectation }
      world.queues.submit(to: needsMainThread ? nil : SystemQueue(DispatchQueue.global())) {
        let result = waiter.wait(for: expectations, timeout: seconds, enforceOrder: isOrdered)
        withExtendedLifetime(completion) { us_call_block_with(completion.pointer, result.rawValue) }
      }
      return true
    }

    private func wait(_ message: Message, in world: World) -> Bool {
      let expectations: [XCTestExpectation] = message.object(\.first) ?? []
      let limit = VirtualClock.delay(seconds: message.raw.pointee.seconds)
        .flatMap { $0 < Self.endlessTimeout ? $0 : nil }
      if Carrier.onThisThread != nil {
        runLoop(until: expectations, limit: limit, in: world)
      } else {
        // An older `fulfillment(of:)` waits on a thread of XCTest's own, which joins for that time.
        let known = counts.value
        guard expectations.contains(where: { known[ObjectIdentifier($0)] != nil }) else {
          return false
        }
        let invitation = world.scheduler.invite(
          Carrier(of: world.scheduler, kind: .test, isMain: MainThread.isCurrent), by: nil)
        invitation.carrier.attach {
          if world.scheduler.enter(invitation) {
            runLoop(until: expectations, limit: limit, in: world)
          }
          world.scheduler.leave(invitation.carrier)
        }
      }
      message.raw.pointee.seconds = 0
      return message.callOriginal()
    }

    // MARK: Waiting

    private func runLoop(until expectations: [XCTestExpectation], limit: Duration?, in world: World)
    {
      let loop = SwizzledRunLoops(world).address(of: .current)
      waitingLoops.withLock { $0.append(loop) }
      defer {
        waitingLoops.withLock { loops in
          if let index = loops.firstIndex(of: loop) { loops.remove(at: index) }
        }
      }
      let end = limit.map { world.timeline.elapsed + $0 }
      let predicates = expectations.compactMap { $0 as? XCTNSPredicateExpectation }
      var nextEvaluation = predicates.isEmpty ? nil : world.timeline.elapsed
      var hasTimedOut = false
      while true {
        if let due = nextEvaluation, due <= world.timeline.elapsed {
          predicates.forEach(evaluate)
          nextEvaluation = world.timeline.elapsed + Self.predicateInterval
        }
        // No other job may run between this check and the wait, or its `fulfill` would be missed.
        guard !hasTimedOut, !RealWork.run({ isDecided(expectations) }) else { return }
        let next = [end, nextEvaluation].compactMap { $0 }.min()
        let ending = world.runLoops.run(
          for: next.map { max($0 - world.timeline.elapsed, .zero) }, returnsAfterWork: true,
          runsWhenEmpty: true)
        hasTimedOut = ending == .finished || ending == .timedOut && next == end
      }
    }

    /// XCTest would do this with a timer on the real run loop.
    private func evaluate(_ expectation: XCTNSPredicateExpectation) {
      guard !isFulfilled(expectation), expectation.predicate.evaluate(with: expectation.object),
        expectation.handler?() ?? true
      else { return }
      expectation.fulfill()
    }

    private func isFulfilled(_ expectation: XCTestExpectation) -> Bool {
      let count = counts.withLock { $0[ObjectIdentifier(expectation)]?.count ?? 0 }
      return count >= expectation.expectedFulfillmentCount
    }

    private func isDecided(_ expectations: [XCTestExpectation]) -> Bool {
      let fulfilled = expectations.filter(isFulfilled)
      return fulfilled.contains(where: \.isInverted) || fulfilled.count == expectations.count
    }
  }
#endif
