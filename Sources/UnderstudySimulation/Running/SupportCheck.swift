import CUnderstudySimulation
import Foundation

/// Checks that simulations work in this process, since a test could pass wrongly where they do not.
package enum SupportCheck {
  private static let firstCaller = NSLock()
  private static let verdict = Locked<String??>(nil)

  /// Why nothing can be simulated, if that is so. The first call blocks while the probes run.
  static var problem: String? {
    RealWork.run {
      // Another library may hold the hook only for a while, so that verdict is not kept.
      if let known = verdict.value { return known ?? (us_take_hook() ? nil : Tasks.hookIsTaken) }
      return firstCaller.withLock {
        if let known = verdict.value { return known }
        if let cause = installation { return explain(cause) }
        guard us_take_hook() else { return Tasks.hookIsTaken }
        let problem = probe().map(explain)
        verdict.replace(with: .some(problem))
        return problem
      }
    }
  }

  static func explain(_ cause: String) -> String {
    """
    A simulation cannot run here: \(cause).

    Inject timeline.clock and the mocks instead, which works everywhere.
    """
  }

  private static let installation: String? = {
    guard knowsTasks() else { return "this Swift runtime lays its tasks out in a new way" }
    guard us_knows_dispatch(), SystemQueue(DispatchQueue(label: "probe")).label == "probe" else {
      return "this Dispatch lays its objects out in a new way"
    }
    if let name = (us_missing_method() ?? us_import_that_stays_real()).map(String.init(cString:)) {
      return "\(name) could not be replaced"
    }
    return Callbacks.install()
  }()

  /// Runs on a thread of its own, which has none of the caller's task-local values.
  private static func probe() -> String? {
    let (missing, parking) = (Locked(Probe.all.map(\.description)), Parking(isOnMain: false))
    CarrierThread.run {
      let testRun = TestRun()
      FailureCapture.$current.bind(FailureCapture()) {
        TestRun.$scoped.bind(testRun) {
          // Seed zero is the plain run, with seeded UUIDs.
          let run = SimulatedRun(
            on: nil, start: nil, limits: Limits(stuck: .seconds(10), busy: .seconds(30)),
            choices: Choices(seed: 0), at: CallSite(#fileID, #filePath, #line))
          _ = run.performBlocking {
            for probe in Probe.all where try await probe.isSimulated(run.timeline) {
              missing.withLock { $0.removeAll { $0 == probe.description } }
            }
            await Probe.skipHopsOfSleep()
            Operations.findCapture()
          }
        }
      }
      testRun.end(as: .simulation)
      parking.signal()
    }
    parking.wait()
    return cause(missing: missing.value)
  }

  /// Names all that failed, and where, since whoever mends it may have no such system.
  package static func cause(missing names: [String]) -> String? {
    guard !names.isEmpty else { return nil }
    return "\(Wording.count(names.count, "function")) could not be replaced.\n\n"
      + names.map { "  \($0)\n" }.joined()
      + "\nThe system is \(Toolchain.system), and the compiler is Swift \(Toolchain.swiftVersion)"
  }

  /// Whether a running task shows as running, and its reserved field as unused.
  private static func knowsTasks() -> Bool {
    let knows = Locked(false)
    TestScope().run {
      guard let task = us_current_task() else { return }
      knows.replace(
        with: us_task_of(task) == task && us_owner_of(task) == nil && TaskStatus(task).isRunning)
    }
    return knows.value && us_system_function("swift_task_enqueueTaskOnExecutor") != nil
  }
}
