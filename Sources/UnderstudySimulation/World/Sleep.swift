import CUnderstudySimulation

/// One `Task.sleep` in virtual time: an event that resumes the task.
///
/// Sendable because the scheduler's turn guards its variables.
final class Sleep: @unchecked Sendable {
  /// Ends the sleep of an external task that outlasts the simulation.
  struct Outlasted: Error {
    let timeLeft: Duration
  }

  private let world: World
  private let length: Duration
  private let tolerance: Duration?
  private let isExternal: Bool
  private let options: EventOptions
  private var continuation: UnsafeContinuation<Void, any Error>?
  private var event: ScheduledEvent?
  private var end = Duration.zero
  private var isCancelled = false

  /// Nil if the caller is in no simulation.
  init?(for length: Duration, tolerance: Duration?) {
    guard let context = SimulationContext.current, let world = context.world else { return nil }
    (self.world, self.length, self.tolerance) = (world, length, tolerance)
    isExternal = context.asTask?.isExternal ?? true
    // Resuming a task that prefers an executor calls that executor, which is the user's code.
    options = us_prefers_an_executor() ? EventOptions(rawValue: 0) : .neverBlocks
  }

  func begin(_ continuation: UnsafeContinuation<Void, any Error>) {
    guard world.scheduler.hasTurn else { return world.scheduler.post { self.begin(continuation) } }
    self.continuation = continuation
    guard !isCancelled else { return finish(throwing: CancellationError()) }
    var (event, lateness) = world.timeline.clock.event(endingSleepOf: length, tolerance: tolerance)
    {
      self.finish(throwing: nil)
    }
    event.options = options
    self.event = world.timeline.add(event) { [length] _ in length + lateness }
    guard isExternal else { return }
    end = world.timeline.elapsed + length
    world.tasks.externalSleeps[ObjectIdentifier(self)] = self
  }

  func cancel() {
    world.scheduler.perform { [self] in
      isCancelled = true
      event?.cancel()
      finish(throwing: CancellationError())
    }
  }

  /// Has an external task sleep for the rest in real time.
  func outlast() {
    event?.cancel()
    let error = Outlasted(timeLeft: end - world.timeline.elapsed)
    RealWork.run { finish(throwing: error) }
  }

  private func finish(throwing error: (any Error)?) {
    guard let continuation else { return }
    (self.continuation, event) = (nil, nil)
    if isExternal { world.tasks.externalSleeps[ObjectIdentifier(self)] = nil }
    if let error { continuation.resume(throwing: error) } else { continuation.resume() }
  }
}
