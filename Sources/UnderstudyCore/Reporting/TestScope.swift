import Foundation

/// Runs work as part of the test that made the scope, when asked from any thread.
///
/// Swift Testing keeps the current test in task-local values. So the scope holds a task that has
/// inherited them and has not started yet, and runs that task on the caller's thread. No other thread
/// is needed, so a blocked thread pool cannot delay it. A task runs only once, so each use first has
/// the spare task create two more: one for the work, and the next spare.
package final class TestScope: Sendable {
  private let spare = Locked(ParkedTask())

  package init() {}

  /// Runs `work` on this thread, which it may block. A task that it starts belongs to the test.
  package func run(_ work: @escaping () -> Void) {
    let task = spare.withLock { spare in
      let used = spare
      var successors: (spare: ParkedTask, worker: ParkedTask)?
      used.run { successors = (ParkedTask(), ParkedTask()) }
      spare = successors?.spare ?? used
      return successors?.worker
    }
    task?.run(work)
  }

  /// The executor of the parked tasks, which a simulation must leave alone.
  package static var executor: UnownedSerialExecutor { Parking.shared.unownedExecutor }
}

/// A task that has been created, but starts only when `run` is called.
private final class ParkedTask {
  private var job: UnownedJob?
  private let work = Locked<(() -> Void)?>(nil)

  init() {
    job = Parking.executor.park { [work] in Task { @Parking in work.replace(with: nil)?() } }
  }

  /// A task is freed only by running it.
  deinit { run {} }

  func run(_ action: @escaping () -> Void) {
    guard let job else { return }
    self.job = nil
    work.replace(with: action)
    if #available(iOS 17, macOS 14, tvOS 17, watchOS 10, *) {
      return job.runSynchronously(on: TestScope.executor)
    }
    // Older runtimes may lose the current task if another is run inside it.
    guard withUnsafeCurrentTask(body: { $0 != nil }) else {
      return job.runSynchronously(on: TestScope.executor)
    }
    let item = DispatchWorkItem { job.runSynchronously(on: TestScope.executor) }
    DispatchQueue(label: "Understudy.TestScope").async(execute: item)
    item.wait()
  }
}

/// An actor whose executor runs nothing, and hands the first job of each task to the task's creator.
/// Its jobs may then overlap, which is safe because it has no state.
@globalActor
private actor Parking {
  final class Executor: SerialExecutor {
    private let parkingLock = Locked(())
    private let arrived = Locked<UnownedJob?>(nil)

    func park(_ start: () -> Void) -> UnownedJob? {
      parkingLock.run {
        start()
        return arrived.replace(with: nil)
      }
    }

    func enqueue(_ job: UnownedJob) { arrived.replace(with: job) }

    func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
  }

  static let shared = Parking()
  static let executor = Executor()

  nonisolated var unownedExecutor: UnownedSerialExecutor { Self.executor.asUnownedSerialExecutor() }
}
