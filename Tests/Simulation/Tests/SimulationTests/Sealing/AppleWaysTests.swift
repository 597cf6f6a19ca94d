#if !REACHES_LIBRARIES
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation

  #if canImport(XCTest)
    import XCTest
  #endif

  @Suite struct AppleWaysTests {
    @Test func whatStaysRealFailsByName() async throws {
      let found = try await failuresOfSimulation { _ in
        Thread.detachNewThread {}
        let source = DispatchSource.makeUserDataAddSource()
        source.setEventHandler {}
        source.activate()
      }
      #expect(
        found.map(\.message)
          == [
            "NSThread's detachNewThreadWithBlock:",
            "A dispatch source that is no timer of the simulation's",
          ].map {
            """
            \($0) cannot be simulated on Apple's platforms, and would run in real time.

            Inject it, as with timeline.dispatchScheduler or timeline.clock, or test this code outside a simulation.
            """
          })
    }

    @Test func theAppsOwnLookUpIsStopped() async throws {
      let found = try await failuresOfSimulation { _ in
        var addresses: UnsafeMutablePointer<addrinfo>?
        #expect(getaddrinfo("localhost", nil, nil, &addresses) == EAI_NONAME)
      }
      #expect(
        found.headlines == [
          "The look-up of localhost was stopped, since a simulation reaches no host."
        ])
    }
  }

  #if canImport(XCTest)
    final class SwizzledExpectationTests: XCTestCase {
      func testWaitsCountVirtualTimeAndGiveTheRealVerdict() throws {
        func done(after seconds: Double, isInverted: Bool = false) -> XCTestExpectation {
          let done = XCTestExpectation()
          done.isInverted = isInverted
          DispatchQueue.main.asyncAfter(deadline: .now() + seconds) { done.fulfill() }
          return done
        }
        try Simulation.run { timeline in
          wait(for: [done(after: 1), done(after: 600)], timeout: 3600)
          XCTAssertEqual(XCTWaiter.wait(for: [done(after: 60)], timeout: 5), .timedOut)
          XCTAssertEqual(
            XCTWaiter.wait(for: [done(after: 11, isInverted: true)], timeout: 10), .completed)
          XCTAssertEqual(
            XCTWaiter.wait(for: [done(after: 9, isInverted: true)], timeout: 10),
            .invertedFulfillment)
          XCTAssertEqual(timeline.elapsed, .seconds(624))
        }
      }
    }
  #endif
#endif
