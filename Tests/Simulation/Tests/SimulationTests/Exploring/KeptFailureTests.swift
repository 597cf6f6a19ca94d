import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct KeptFailureTests {
  enum Place: CaseIterable {
    case block, mainBlock, delayedBlock, timer, completionHandler, detachedTask, operation
    // On Apple's systems a `Thread` fails by name.
    #if REACHES_LIBRARIES
      case thread
    #endif

    func run(_ work: @escaping @Sendable () -> Void) {
      switch self {
      case .block: DispatchQueue.global().async(execute: work)
      case .mainBlock: DispatchQueue.main.async(execute: work)
      case .delayedBlock: DispatchQueue.global().asyncAfter(deadline: .now() + 1, execute: work)
      case .timer: startTimer(1, repeats: false) { _ in work() }
      case .completionHandler:
        MockNetwork().stub("*")
        URL(string: "https://example.com").map {
          URLSession.shared.dataTask(with: $0) { _, _, _ in work() }
        }?.resume()
      case .detachedTask: Task.detached { work() }
      case .operation: OperationQueue().addOperation(work)
      #if REACHES_LIBRARIES
        case .thread: Thread.detachNewThread(work)
      #endif
      }
    }
  }

  @Test(arguments: Place.allCases) func anExpectationBelongsToItsTestAndEndsTheExploration(
    in place: Place
  ) async {
    var result: Exploration?
    let (test, seen) = (Test.current?.id, Locked<[Test.ID?]>([]))
    let found = await failures {
      result = await Simulation.explore { timeline in
        place.run {
          seen.withLock { $0.append(Test.current?.id) }
          Issue.record("inside")
        }
        await timeline.runUntilIdle()
      }
    }
    #expect(found.headlines == ["inside"] && result?.runs == 1 && Set(seen.value) == [test])
  }

  @Test func aFailureWhileTheRunWindsDownCounts() async {
    let found = await failures {
      await Simulation.explore { _ in
        Task { if (try? await Task.sleep(for: .seconds(1))) == nil { Issue.record("late") } }
      }
    }
    #expect(found.headlines == ["late"])
  }

  @Test func uuidsDifferBetweenSeedsAndTestsAndReplay() async {
    var (here, there) = ([UUID](), [UUID]())
    for seed: UInt64 in [1, 2, 1] {
      await Simulation.explore(seed: seed) { _ in here.append(UUID()) }
      await Simulation.explore(seed: seed) { _ in there.append(UUID()) }
    }
    #expect(here.first == here.last && Set(here + there).count == 4)
  }

  @Test func lastingStateIsNamedAsALikelyCause() async {
    let runs = Counter()
    let found = await failures {
      await Simulation.explore { _ in
        await runs.add()
        #expect(await runs.count > 1)
      }
    }
    #expect(found.first?.message.contains("such as a static var, the order of a Set") == true)
  }

  #if compiler(>=6.2) && (os(Linux) || os(macOS))
    private static func text(_ result: ExitTest.Result?) -> String {
      String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
    }

    @Test func aRunThatTrapsKeepsItsSeedAndItsSteps() async {
      let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
        await Simulation.explore { _ in
          let counter = Counter()
          Task { await counter.add() }
          let count = await Task { await counter.count }.value
          precondition(count == 1, "It came too early.")
        }
      }
      let report =
        #"trapped in the exploration at KeptFailureTests.swift:\d+, with seed (\d+)\.\n.*UNDERSTUDY_SEED=\1\.[\s\S]*<- switch"#
      #expect(
        Self.text(result).range(of: report, options: .regularExpression) != nil,
        "\(Self.text(result))")
    }

    /// Real time is the subject.
    @Test func anEndlessLoopOnTheMainThreadEndsTheProcessWithAFailure() async {
      let result = await #expect(
        processExitsWith: .exitCode(1), observing: [\.standardErrorContent]
      ) {
        try await Simulation.run(limits: .init(busy: .milliseconds(50))) { _ in
          await MainActor.run { while true {} }
        }
      }
      #expect(Self.text(result).contains("its tasks have run for 0.05 s without all waiting."))
      #expect(
        Self.text(result).contains("The main thread cannot be got back, so the process ends here."))
    }

    @Test func theRuntimeDoesNotWarnOfAContinuationThatTheEndDrops() async {
      let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
        try await Simulation.run { timeline in
          Task {
            await withCheckedContinuation { done in
              DispatchQueue.main.asyncAfter(deadline: .now() + 1) { done.resume() }
            }
          }
          await timeline.settle()
        }
      }
      #expect(!Self.text(result).contains("MISUSE"))
    }
  #endif
}
