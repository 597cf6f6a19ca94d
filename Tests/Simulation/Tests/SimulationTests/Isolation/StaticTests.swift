import Foundation
import TestSupport
import Testing
import UnderstudySimulation

/// A singleton with a worker.
private final class Outbox: Sendable {
  static let shared = Outbox()
  static let pinned = Outbox()
  static let contended = Outbox()

  let handled = Log()
  let input: AsyncStream<String>.Continuation

  init() {
    let (items, input) = AsyncStream<String>.makeStream()
    self.input = input
    Task { [handled] in for await item in items { handled.add(item) } }
  }
}

private enum Statics {
  static let made = Log()
  static let plain: Void = made.add("plain")
  static let center: Void = withExtendedLifetime(NotificationCenter.default) { made.add("center") }
  static let defaults: Void = withExtendedLifetime(UserDefaults.standard) { made.add("defaults") }
  static let block: Void = withExtendedLifetime(DispatchQueue.global().async {}) {
    made.add("block")
  }
  static let timer: Void = withExtendedLifetime(startTimer(1, repeats: true) { _ in }) {
    made.add("timer")
  }
  static let reader: Void = withExtendedLifetime(center) { made.add("reader") }
  static let observer = NotificationCenter.default.addObserver(
    forName: .init("pinned"), object: nil, queue: nil
  ) { _ in }.description
  static let slow: Int = Int(sleep(5)) + 1
}

private actor Tokens {
  static let shared = Tokens()

  private var refresh: Task<Void, any Error>?

  func token() async throws {
    refresh = refresh ?? Task { try await Task.sleep(for: .milliseconds(100)) }
    defer { refresh = nil }
    try await refresh?.value
  }
}

@Suite struct StaticTests {
  #if DEBUG
    @Test(.simulated, arguments: ["a", "b", "c"]) func aSingletonsWorkerWorksInEverySimulation(
      item: String
    ) async {
      Outbox.shared.input.yield(item)
      await Simulation.timeline.settle()
      #expect(Outbox.shared.handled.lines == [item])
    }

    @Test func onlyAStaticThatTakesSomethingIsMadeAnew() async throws {
      for _ in 1...2 {
        try await Simulation.run { _ in
          for _ in 1...2 {
            _ = [
              Statics.plain, Statics.center, Statics.defaults, Statics.block, Statics.timer,
              Statics.reader,
            ]
          }
        }
      }
      let remade = ["center", "defaults", "block", "timer", "reader"]
      #expect(Statics.made.lines == ["plain"] + remade + remade)
    }

    @Test func aTestThatIsNotSimulatedGetsOneThatLasts() async throws {
      let first = try await Simulation.run { _ in Outbox.contended }
      let own = Outbox.contended
      let later = try await Simulation.run { _ in Outbox.contended }
      #expect(own !== first && later === own && Outbox.contended === own)
    }
  #else
    @Test func anOptimizedBuildSaysThatItCannotRemakeOne() async throws {
      try await Simulation.run { _ in _ = Outbox.shared.handled.lines }
      let found = try await failuresOfSimulation { _ in Outbox.shared.input.yield("a") }
      #expect(
        found.first?.message.contains("an optimized build cannot initialize it again") == true)
    }
  #endif

  #if DEBUG && os(Linux)
    @Test func aSimulationThatNeedsTheWorkOfOneThatStaysFails() async throws {
      let (outbox, _) = (Outbox.pinned, Statics.observer)
      await Timeline().settle()
      let found = try await failuresOfSimulation { _ in
        Outbox.pinned.input.yield("a")
        _ = Statics.observer
      }
      #expect(
        found.map(\.message).sorted()
          == ["Outbox.pinned", "Statics.observer"].map {
            """
            The static \($0) was used by code outside any simulation, so it cannot be initialized again. Its tasks, timers, \
            observers, zone and folders are not this simulation's.

            Simulate every test that uses it, with its set-up, or give this test an instance of its own.
            """
          })
      #expect(outbox === Outbox.pinned)
    }
  #endif

  @Test(.simulated) func anInitializerMayBlockWhileAnotherJobWaitsForIt() async {
    async let first = Statics.slow
    async let second = Statics.slow
    #expect(await first + second == 2)
  }

  @Test(.simulated, arguments: 0..<50) func simulationsThatShareATaskTakeTurns(_: Int) async throws
  {
    Task {
      try await Task.sleep(for: .seconds(30))
      Issue.record("It timed out.")
    }
    try await Tokens.shared.token()
  }
}
