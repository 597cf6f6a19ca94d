#if !REACHES_LIBRARIES && canImport(XCTest)
  import CUnderstudySimulation
  import XCTest

  /// Has XCTest's waits pass in virtual time. XCTest itself then gives the verdict, with no time left.
  final class SwizzledExpectations: Sendable {
    /// How often each that is known was fulfilled.
    private let counts = Locked<[ObjectIdentifier: (expectation: XCTestExpectation, count: Int)]>(
      [:])
    private let waitingLoops = Locked<[RunLoops.Address]>([])

    func receive(_ message: Message, in world: World) -> Bool {
      let isMember = SimulationContext.current != nil
      guard message.raw.pointee.purpose == .awaitExpectations else {
        message.callOriginal()
        let isNew = message.raw.pointee.purpose == .makeExpectation
        guard let expectation: XCTestExpectation = message.object(isNew ? \.result : \.receiver),
          isMember || !isNew
        else { return true }
        counts.withLock {
          $0[ObjectIdentifier(expectation), default: (expectation, 0)].count += isNew ? 0 : 1
        }
        for loop in waitingLoops.value { _ = world.runLoops.wake(loop, stops: false) }
        return true
      }
      let expectations: [XCTestExpectation] = message.object(\.first) ?? []
      let limit = VirtualClock.delay(seconds: message.raw.pointee.seconds)
      if Carrier.onThisThread != nil {
        wait(for: expectations, limit: limit, in: world)
      } else {
        // `fulfillment(of:)` waits on a thread of XCTest's own.
        let known = counts.value
        guard expectations.contains(where: { known[ObjectIdentifier($0)] != nil }) else {
          return false
        }
        let invitation = world.scheduler.invite(
          Carrier(of: world.scheduler, kind: .test, isMain: MainThread.isCurrent), by: nil)
        invitation.carrier.attach {
          if world.scheduler.enter(invitation) { wait(for: expectations, limit: limit, in: world) }
          world.scheduler.leave(invitation.carrier)
        }
      }
      message.raw.pointee.seconds = 0
      return message.callOriginal()
    }

    private func wait(for expectations: [XCTestExpectation], limit: Duration?, in world: World) {
      let (loop, end) = (
        SwizzledRunLoops(world).address(of: .current), limit.map { world.timeline.elapsed + $0 }
      )
      waitingLoops.withLock { $0.append(loop) }
      defer {
        waitingLoops.withLock { loops in _ = loops.firstIndex(of: loop).map { loops.remove(at: $0) }
        }
      }
      while !isDecided(expectations) {
        let left = end.map { max($0 - world.timeline.elapsed, .zero) }
        guard
          world.runLoops.run(for: left, returnsAfterWork: true, runsWhenEmpty: true) == .handledWork
        else { return }
      }
    }

    private func isDecided(_ expectations: [XCTestExpectation]) -> Bool {
      let counts = counts.value
      let fulfilled = expectations.filter {
        counts[ObjectIdentifier($0)]?.count ?? 0 >= $0.expectedFulfillmentCount
      }
      return fulfilled.contains(where: \.isInverted) || fulfilled.count == expectations.count
    }
  }
#endif
