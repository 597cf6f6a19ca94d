import Foundation

extension Timeline {
  /// Lets tasks and queues run until all of them have finished or wait. Time stands still.
  ///
  /// Events that are due now fire too. Work that waits on a real sleep or on real I/O looks idle.
  public func settle(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await drive(toward: Goal(elapsed), at: CallSite(fileID, filePath, line))
  }

  /// Moves virtual time forward, and lets the work that each event sets off run before the next.
  ///
  /// When this returns, every task that was woken has finished or waits again. It returns at once
  /// if the test is cancelled.
  public func advance(
    by duration: Duration, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    let site = CallSite(fileID, filePath, line)
    if let goal = goal(after: duration, at: site) { await drive(toward: goal, at: site) }
  }

  /// Advances until `elapsed` equals `time`, letting woken tasks run. A past time fails the test.
  public func advance(
    to time: Duration, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    let site = CallSite(fileID, filePath, line)
    if let goal = goal(reaching: time, at: site) { await drive(toward: goal, at: site) }
  }

  /// Advances until `now` equals `date`, letting woken tasks run. A past date fails the test.
  public func advance(
    to date: Date, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await advance(to: time(of: date), fileID: fileID, filePath: filePath, line: line)
  }

  /// Advances to an instant of the timeline's clock, letting woken tasks run.
  public func advance(
    to instant: TimelineClock.Instant, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await advance(to: instant.offset, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fires events, and lets woken tasks run, until nothing is scheduled.
  ///
  /// An endless repeat fails the test; see ``Limits/events``.
  public func runUntilIdle(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async {
    await drive(toward: .idle, at: CallSite(fileID, filePath, line))
  }

  /// Runs `body`, and jumps to the next event whenever everything waits.
  ///
  /// Time stops where `body` returns; later events stay scheduled. If `body` cannot finish within
  /// ``limits``, it is cancelled, the test fails, and this throws an error that ends the test.
  @discardableResult
  public func run<Value>(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: @escaping () async throws -> Value
  ) async throws -> Value {
    let site = CallSite(fileID, filePath, line)
    reporter.checkOwner(at: site)
    waits.enroll()
    let result = Locked<Result<Value, any Error>?>(nil)
    let turn = join { $0.join(isRun: true) }
    defer { leave(turn) }

    // The caller is suspended while the body runs, so they never touch its captures together. The
    // task is unstructured so that a body that ignores cancellation cannot hang the test.
    let work = UncheckedSendable {
      do {
        result.replace(with: .success(try await body()))
      } catch {
        result.replace(with: .failure(error))
      }
    }
    let task = Task {
      await Self.$running.withValue(self) { await work.value() }
      announce { _ in }
    }
    let loop = EventLoop(self, toward: .idle, turn: turn) { result.withLock { $0 != nil } }
    let ending = await loop.run()
    if case .finished = ending, let result = result.value { return try result.get() }
    task.cancel()
    guard case .failed(let message) = ending else { throw CancellationError() }
    throw reporter.failAndStop(message, at: site)
  }

  private func drive(
    toward goal: Goal, at site: CallSite, isolation: isolated (any Actor)? = #isolation
  ) async {
    reporter.checkOwner(at: site)
    waits.enroll()
    guard !state.withLock({ $0.turns.hasGivenUp }) else { return }
    let turn = join { $0.join(isRun: false) }
    defer { leave(turn) }
    // In a simulation each visit to the caller's actor would be a job of its own.
    let (loop, actor) = (
      EventLoop(self, toward: goal, turn: turn), waits.monitor.ownsWork ? nil : isolation
    )
    if case .failed(let message) = await loop.run(isolation: actor) {
      reporter.fail(message, at: site)
    }
  }
}
