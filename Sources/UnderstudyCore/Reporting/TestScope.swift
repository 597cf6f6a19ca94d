import Foundation

/// Runs work as part of the test that made the scope, when asked from any thread.
///
/// The current test is task-local, so the scope keeps a task that inherited it and starts each job
/// from there. Nothing passes through the cooperative pool, which synchronous tests may be blocking.
package final class TestScope: Sendable {
  fileprivate struct Job {
    let work: @ScopeActor @Sendable () async -> Void
    let started: @Sendable (Task<Void, Never>) -> Void
  }

  private let gate = Gate()

  package init() {
    Task { @ScopeActor [inbox = Inbox(gate: gate)] in
      while let jobs = await inbox.take() {
        for job in jobs { job.started(Task { @ScopeActor in await job.work() }) }
      }
    }
  }

  deinit { gate.change { $0.isClosed = true } }

  /// Starts `work` on a thread that it may block.
  package func run(
    _ work: @escaping @ScopeActor @Sendable () async -> Void,
    started: @escaping @Sendable (Task<Void, Never>) -> Void = { _ in }
  ) {
    gate.change { $0.jobs.append(Job(work: work, started: started)) }
  }
}

/// An executor that holds back the scope's task until there is something for it to do.
///
/// A continuation would not do: it resumes on the cooperative pool, whatever actor awaits it.
private final class Gate: SerialExecutor {
  struct State {
    var jobs: [TestScope.Job] = []
    var isClosed = false
    var held: UnownedJob?
  }

  let state = Locked(State())

  func enqueue(_ job: UnownedJob) { change { $0.held = job } }

  func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }

  func change(_ body: (inout State) -> Void) {
    let released = state.withLock { state -> UnownedJob? in
      body(&state)
      guard state.isClosed || !state.jobs.isEmpty else { return nil }
      defer { state.held = nil }
      return state.held
    }
    if let released { runOnOwnQueue(released) }
  }
}

private actor Inbox {
  private let gate: Gate

  init(gate: Gate) { self.gate = gate }

  nonisolated var unownedExecutor: UnownedSerialExecutor { gate.asUnownedSerialExecutor() }

  /// Nil once the scope is gone and all its jobs have been taken.
  func take() -> [TestScope.Job]? {
    gate.state.withLock { state in
      defer { state.jobs = [] }
      return state.isClosed && state.jobs.isEmpty ? nil : state.jobs
    }
  }
}

/// Runs each job on a new queue, so that one that blocks holds up nothing else.
///
/// Its jobs do overlap. That is safe only because no state is isolated to it.
@globalActor
package actor ScopeActor {
  private final class Executor: SerialExecutor {
    func enqueue(_ job: UnownedJob) { runOnOwnQueue(job) }

    func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
  }

  package static let shared = ScopeActor()
  private let executor = Executor()

  package nonisolated var unownedExecutor: UnownedSerialExecutor {
    executor.asUnownedSerialExecutor()
  }
}

extension SerialExecutor {
  /// A private serial queue gets a thread even when the shared pools are blocked.
  fileprivate func runOnOwnQueue(_ job: UnownedJob) {
    DispatchQueue(label: "Understudy.TestScope").async {
      job.runSynchronously(on: self.asUnownedSerialExecutor())
    }
  }
}
