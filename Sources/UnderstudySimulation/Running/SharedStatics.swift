import CUnderstudySimulation

/// Holds up the tests that are not simulated, when they read a static that the running simulation has made.
///
/// A static has one value for the whole process, so such a test waits for the end of the simulation,
/// and then gets a new value.
enum SharedStatics {
  /// Sendable because a static's record is never freed, and its fields are atomic.
  private struct Reader: @unchecked Sendable {
    let run: SimulatedRun
    let record: OpaquePointer
    let test: String
    let parking: Parking
  }

  private static let readers = Locked<[Reader]>([])

  static func awaitEnd(of run: SimulatedRun, toRead record: OpaquePointer) {
    guard let test = TestIdentity.ofCaller().test, test.id != run.world.test.test?.id else {
      return
    }
    let parking = Parking(isOnMain: MainThread.isCurrent)
    readers.withLock {
      $0.append(Reader(run: run, record: record, test: test.name, parking: parking))
    }
    run.ended.whenEnded { _ in parking.signal() }
    parking.wait()
    _ = readers.withLock { readers in
      readers.firstIndex { $0.parking === parking }.map { readers.remove(at: $0) }
    }
  }

  /// The simulation cannot go on and nothing else runs, so a reader may hold an actor or a lock that it needs.
  static func breakDeadlock(with run: SimulatedRun) {
    let waiting = readers.value.filter { $0.run === run }
    // A static that has only submitted blocks works for both.
    let harmless = UInt32(US_TOOK_BLOCK | US_TOOK_FORWARDER)
    let sharing = waiting.filter { us_taken_by($0.record) & ~harmless == 0 }
    guard sharing.isEmpty, let reader = waiting.first else {
      for reader in sharing { reader.parking.signal() }
      return
    }
    // They go on waiting until the end, which a failure for each look would put off for ever.
    readers.withLock { $0.removeAll { $0.run === run } }
    run.fail { [scheduler = run.world.scheduler] in
      scheduler.external.awaitsWorkAway = false
      return """
        \(Symbolizer.title(ofStatic: reader.record)) is shared with the test \(reader.test), which is not simulated. \
        That test waits for a new value of it, while it holds an actor, a queue or a lock that this simulation needs.

        Simulate both tests, or give each an instance of its own.
        """
    }
  }
}
