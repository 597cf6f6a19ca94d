#if !REACHES_LIBRARIES
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation

  @Suite struct AppleWaysTests {
    @Test func whatStaysRealFailsByName() async throws {
      let found = try await failuresOfSimulation { _ in
        Thread.detachNewThread {}
        // The type of a thread's ID differs between the systems.
        withUnsafeTemporaryAllocation(of: UInt.self, capacity: 1) { id in
          guard let address = OpaquePointer(id.baseAddress) else { return }
          pthread_create(.init(address), nil, { _ in nil }, nil)
        }
        let source = DispatchSource.makeUserDataAddSource()
        source.setEventHandler {}
        source.activate()
      }
      #expect(
        found.map(\.message)
          == [
            "NSThread's detachNewThreadWithBlock:", "pthread_create",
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
#endif
