import CUnderstudySimulation
import Foundation

/// Checks that simulations work in this process, since a test could pass wrongly where they do not.
enum Reach {
  private static let firstCheck = Locked<Task<String?, Never>?>(nil)
  private static let verdict = Locked<String??>(nil)

  /// Why nothing can be simulated, if that is so.
  static var problem: String? {
    get async {
      if let known = verdict.value { return known }
      let check = firstCheck.withLock { check in
        check = check ?? Task.detached { await probe() }
        return check
      }
      let problem = await check?.value
      // Another library may hold the hook only for a while, so that verdict is not kept.
      let isFinal = problem != Scheduler.hookIsTaken
      if isFinal { verdict.replace(with: .some(problem)) } else { firstCheck.replace(with: nil) }
      return problem
    }
  }

  static func explain(_ cause: String) -> String {
    """
    A simulation cannot run here: \(cause).

    Inject timeline.clock and the mocks instead, which works everywhere.
    """
  }

  private static let installation: Void = Callbacks.install()

  private static func probe() async -> String? {
    if let otherImage { return explain(otherImage) }
    guard knowsTasks() else { return explain("this Swift runtime lays its tasks out in a new way") }
    guard us_knows_work_items() else {
      return explain("this Dispatch lays its work items out in a new way")
    }
    installation
    let missing = Locked(Replacement.all.map(\.description))
    let isFreed = Locked(false)
    let testRun = TestRun()
    defer { testRun.end(as: .simulation) }
    let ending = await FailureCapture.$current.withValue(FailureCapture()) {
      await TestRun.$scoped.withValue(testRun) {
        // Seed zero is the plain run, with seeded UUIDs.
        let run = SimulatedRun(
          start: Timeline.defaultStart, limits: Limits(), choices: Choices(seed: 0),
          at: CallSite(#fileID, #filePath, #line))
        return await run.perform {
          for replacement in Replacement.all where try await replacement.isSimulated(run.timeline) {
            missing.withLock { $0.removeAll { $0 == replacement.description } }
          }
          await Task {}.value
          let scheduler = Member.current?.scheduler
          isFreed.replace(with: scheduler?.lock.withLock { scheduler?.liveTasks.count } == 1)
        } didFinish: { _ in
        }
      }
    }
    if case .cannotGoOn(Scheduler.hookIsTaken) = ending { return Scheduler.hookIsTaken }
    if let first = missing.value.first { return explain("\(first) could not be replaced") }
    return isFreed.value ? nil : explain("this Swift runtime does not show when a task ends")
  }

  /// Whether the running task shows as running, and its reserved field as unused.
  private static func knowsTasks() -> Bool {
    withUnsafeCurrentTask { task in
      let handle = task.map { unsafeBitCast($0, to: UnsafeMutableRawPointer.self) }
      return handle != nil && us_owner_of(handle) == nil && us_is_active(handle)
        && us_system_function("swift_task_enqueueTaskOnExecutor") != nil
    }
  }

  /// On Linux every library calls the replacements. On Apple's systems only their own binary does.
  private static var otherImage: String? {
    #if canImport(Darwin)
      if Bundle.main.bundleURL.pathExtension == "app" {
        return "the code under test is in a host app, which it cannot reach"
      }
      let isInFramework = Bundle(for: World.self).bundleURL.pathExtension == "framework"
      return isInFramework ? "it is linked into a dynamic framework, apart from the test" : nil
    #else
      return nil
    #endif
  }
}
