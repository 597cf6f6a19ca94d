import CUnderstudySimulation
import Foundation

/// The right to run a simulation's jobs. One turn has it at a time, and moves between threads.
///
/// A turn whose job blocks hands the right on, and keeps its thread until the job can go on.
final class Turn: Member, @unchecked Sendable {
  var job: Job?
  var isOnMain = false
  /// Set while it is on its way to the main thread, or to its own.
  var isMoving = true
  /// Set once the scheduler has gone on without it, since its job blocks in a way that is not known.
  var isPassedOver = false
  /// The CPU clock of its thread, and what that read when the turn arrived there.
  private var clock: (id: clockid_t, start: Duration)?
  private let wakeUp = NSCondition()
  private var mayGoOn = false

  static var onThisThread: Turn? { us_get_thread().turn.flatMap { at($0) as? Turn } }

  override var strand: Strand? { job?.strand }

  /// Runs `body` as this turn's work. `ignoringTask` also takes in a task that is not simulated.
  func enter<Result>(ignoringTask: Bool = false, _ body: () throws -> Result) rethrows -> Result {
    let before = us_get_thread()
    us_set_thread(us_thread(turn: pointer, ignores_task: ignoringTask))
    defer { withExtendedLifetime(self) { us_set_thread(before) } }
    return try body()
  }

  func startClock() {
    #if os(Linux)
      var id = clockid_t()
      pthread_getcpuclockid(pthread_self(), &id)
    #else
      let id = CLOCK_MONOTONIC
    #endif
    clock = Duration.reading(id).map { (id, $0) }
  }

  /// The time that it has worked on its present thread.
  var workTime: Duration {
    clock.flatMap { clock in Duration.reading(clock.id).map { $0 - clock.start } } ?? .zero
  }

  func stopClock() -> Duration {
    defer { clock = nil }
    return workTime
  }

  func sleepUntilResumed() {
    wakeUp.withLock {
      while !mayGoOn { wakeUp.wait() }
      mayGoOn = false
    }
  }

  func resume() {
    wakeUp.withLock { mayGoOn = true }
    wakeUp.signal()
  }
}
