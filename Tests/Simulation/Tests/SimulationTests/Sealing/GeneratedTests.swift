#if canImport(XCTest)
  import SimulationScenarios
  import TestSupport
  import UnderstudySimulation
  import XCTest

  /// An XCTest, because a worker from before a simulation must be known to have begun its wait.
  ///
  /// `SEALING_SEEDS=1-100000` runs other programs than the usual ones.
  @available(macOS 15, iOS 18, *)
  final class GeneratedTests: XCTestCase {
    func testNoProgramHarmsTheProcess() async throws {
      let server = try LoopbackServer { _ in [.reply("200 OK")] }
      let witness = SealingProgram.Witness(url: try XCTUnwrap(URL(string: server.base))) {
        server.requests.count
      }
      let pairs = UInt64(Primitive.allCases.count * SealingProgram.Origin.allCases.count)
      let chosen = ProcessInfo.processInfo.environment["SEALING_SEEDS"]?.split(separator: "-")
        .compactMap { UInt64($0) }
      for seed in (chosen?.first ?? 1)...(chosen?.last ?? 4 * pairs) {
        await SealingProgram(seed: seed, keeping: Self.isInReach).run(before: witness)
        for finding in witness.takeFindings() { XCTFail(finding) }
      }
      await Timeline().settle()
      XCTAssertEqual(witness.takeFindings(), [])
    }

    /// Apple's systems let a simulation reach less.
    private static func isInReach(_ part: SealingProgram.Part) -> Bool {
      guard !reachesLibraries else { return true }
      switch part.primitive {
      // Starting a `Thread` fails the test by name, and one from before cannot be followed.
      case .groupWaiter, .itemWaiter, .semaphoreWorker, .conditionWorker, .posixSemaphoreWorker,
        .thread, .pipeReader, .socketReader, .pollingThread, .endOfThread:
        return false
      // Sources of these kinds and `DispatchIO` fail the test by name, and time stands still in `flock`.
      case .readSource, .signalSource, .dataSource, .channelCleanup, .fileLock: return false
      // Dispatch releases these from inside itself.
      case .queueValue, .replacedQueueValue, .dataDeallocator: return false
      // Nothing announces the release of a source, so no record of one outlasts its simulation.
      case .timerSource, .resumedTimerSource, .cancelHandler, .suspendedCancelHandler:
        return part.origin == .inside
      // A work item is handed to the real queue as it is, because it carries a quality of service.
      case .itemNotify: return part.origin == .inside
      // The stand-in for swizzling cannot reach `addOperation(_:)`, which Linux calls through a table.
      case .operation, .suspendedOperation, .dependentOperation, .operationCompletion: return false
      default: return true
      }
    }
  }
#endif
