import Foundation

/// Runs a user's closure as part of the test that supplied it, so that `#expect` works inside.
///
/// The current test is task-local, and requests arrive outside any task. So the scope keeps a task
/// that inherited the test, and starts each job from there.
final class TestScope: Sendable {
  private struct Job {
    let work: @ScopeActor @Sendable () async -> Void
    let started: @Sendable (Task<Void, Never>) -> Void
  }

  private struct Inbox {
    var jobs: [Job] = []
    var isClosed = false
    var reader: UnsafeContinuation<Void, Never>?
  }

  private let inbox = Locked(Inbox())

  // An AsyncStream would wait on the cooperative pool, which a synchronous test may be blocking.
  init() {
    Task { @ScopeActor [inbox] in
      while true {
        await withUnsafeContinuation { (reader: UnsafeContinuation<Void, Never>) in
          inbox.withLock {
            if $0.jobs.isEmpty && !$0.isClosed { $0.reader = reader } else { reader.resume() }
          }
        }
        let (jobs, isClosed) = inbox.withLock { inbox in
          defer { inbox.jobs = [] }
          return (inbox.jobs, inbox.isClosed)
        }
        for job in jobs { job.started(Task { @ScopeActor in await job.work() }) }
        if isClosed { return }
      }
    }
  }

  deinit { wake { $0.isClosed = true } }

  /// Starts `work` on a thread that it may block.
  func run(
    _ work: @escaping @ScopeActor @Sendable () async -> Void,
    started: @escaping @Sendable (Task<Void, Never>) -> Void = { _ in }
  ) {
    wake { $0.jobs.append(Job(work: work, started: started)) }
  }

  private func wake(after change: (inout Inbox) -> Void) {
    let reader = inbox.withLock { inbox in
      change(&inbox)
      defer { inbox.reader = nil }
      return inbox.reader
    }
    reader?.resume()
  }
}

/// Runs each job on a new queue, so that a handler that blocks holds up nothing else.
///
/// Its jobs do overlap. That is safe only because no state is isolated to it.
@globalActor
actor ScopeActor {
  private final class Executor: SerialExecutor {
    func enqueue(_ job: UnownedJob) {
      DispatchQueue(label: "Understudy.Handler").async {
        job.runSynchronously(on: self.asUnownedSerialExecutor())
      }
    }

    func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
  }

  static let shared = ScopeActor()
  private let executor = Executor()

  nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }
}
