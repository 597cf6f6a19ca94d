#if compiler(>=6.1)
  import Foundation
  import TestSupport
  import Testing
  import Understudy

  @Suite struct UnderstudyTraitTests {
    private func asTest(_ body: @Sendable () async throws -> Void) async throws {
      let test = try #require(Test.current)
      try await UnderstudyTrait.understudy.provideScope(for: test, testCase: nil, performing: body)
    }

    @Test func workThatTheTestStartedReachesItsMocks() async throws {
      let url = try #require(URL(string: "https://shop.invalid"))
      let found = try await failures {
        try await asTest {
          let network = MockNetwork()
          Task { @MainActor in _ = try await network.session.data(from: url) }
        }
      }
      #expect(found.headlines == ["No stub matches GET https://shop.invalid."])
    }

    @Test func sleepersAreCancelledAndWhatThatSetsOffFailsNothing() async throws {
      let woken = MethodStub<Bool, Void>()
      let found = try await failures {
        try await asTest {
          let timeline = Timeline()
          let geocoder = MockGeocoder(timeline: timeline)
          Task {
            do { try await timeline.clock.sleep(for: .seconds(60)) } catch {
              woken(error is CancellationError)
            }
            _ = try await geocoder.placemarks(for: "never stubbed")
          }
        }
      }
      woken.expectCalls([true])
      #expect(found.isEmpty)
    }

    @Test func theTestsErrorIsPassedOn() async {
      await #expect(throws: CocoaError(.fileNoSuchFile)) {
        try await asTest { throw CocoaError(.fileNoSuchFile) }
      }
    }

    @Suite(.understudy) struct CartTests {
      let timeline = Timeline()

      @Test func leavesAHeartbeat() async {
        Task { try await timeline.clock.sleep(for: .seconds(60)) }
        await timeline.settle()
        #expect(timeline.pendingCount == 1)
      }
    }
  }
#endif
