// Only Apple's systems have Combine. In their ways on Linux it is a stand-in.
#if canImport(Combine) && !REACHES_LIBRARIES
  import Combine
  import Foundation
  import Testing
  import UnderstudySimulation

  @Suite struct CombineTests {
    private let log = Log()

    /// Uses a scheduler as an operator does, which knows only the protocol.
    @_optimize(none) private func use(_ scheduler: some Combine.Scheduler) -> any Cancellable {
      let start = scheduler.now
      func note(_ name: String, at seconds: Int...) -> () -> Void {
        {
          log.stamp(name)
          #expect(seconds.map { .seconds($0) }.contains(start.distance(to: scheduler.now)))
        }
      }
      scheduler.schedule(options: nil, note("now", at: 0))
      scheduler.schedule(after: start.advanced(by: .seconds(5)), note("later", at: 5))
      return scheduler.schedule(
        after: start.advanced(by: .seconds(10)), interval: .seconds(20),
        tolerance: scheduler.minimumTolerance, options: nil, note("again", at: 10, 30))
    }

    enum Kind: CaseIterable { case queue, mainQueue, runLoop, operations }

    @Test(arguments: Kind.allCases) func aSchedulerWorksInVirtualTime(kind: Kind) async throws {
      try await Simulation.run { timeline in
        let repeating =
          switch kind {
          case .queue: use(DispatchQueue(label: "work"))
          case .mainQueue: use(DispatchQueue.main)
          case .runLoop: use(RunLoop.main)
          case .operations: use(OperationQueue())
          }
        await timeline.advance(by: .seconds(40))
        repeating.cancel()
        await timeline.advance(by: .seconds(60))
      }
      #expect(log.lines == ["0 s now", "5 s later", "10 s again", "30 s again"])
    }

    @Test func outsideASimulationItIsTheSystems() async throws {
      @_optimize(none) func now<Scheduler: Combine.Scheduler>(on scheduler: Scheduler)
        -> Scheduler.SchedulerTimeType
      {
        scheduler.now
      }
      try await Simulation.run { _ in }
      let (before, now, after) = (RunLoop.main.now, now(on: RunLoop.main), RunLoop.main.now)
      #expect((before.date...after.date).contains(now.date))
    }
  }
#endif
