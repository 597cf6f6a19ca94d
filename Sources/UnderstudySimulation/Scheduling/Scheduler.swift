import CUnderstudySimulation
import Foundation

/// Runs the jobs of one simulation, one at a time, and so knows when they are at rest.
///
/// Sendable because `lock` guards every variable, here and in its turns and strands.
final class Scheduler: @unchecked Sendable {
  private enum Move {
    case run(Job)
    case changeThread
    case answer([@Sendable () -> Void])
    case resume(Turn)
    case stop
  }

  let lock = NSLock()
  let isExplored: Bool
  /// The simulation that these jobs belong to, for the replaced functions.
  weak var world: World?

  var ready = ReadyJobs()
  var turn: Turn?
  var tasks: [Int: SimulatedTask] = [:]
  var strandCount = 0
  /// The task that moves time. It is no part of the test, so its place in the order never varies.
  var driver: SimulatedTask?
  var jobCount = 0
  var picker: OrderPicker?
  var log: StepLog?
  var outside = OutsideWork()
  var blocked = BlockedJobs()
  /// Own time and yields since the work last rested.
  var busy = (time: Duration.zero, jobs: 0, yields: 0)
  /// Once the run has ended, the job count at which what is left of it is dropped.
  var lastJob: Int?
  private var questions: [@Sendable () -> Void] = []
  /// The strand that ran last, unless it has yielded.
  var lastStrand: Strand?

  init(choices: Choices?) {
    isExplored = choices != nil
    picker = choices.map(OrderPicker.init)
    log = choices.map { _ in StepLog() }
  }

  func whenIdle(_ answer: @escaping @Sendable () -> Void) -> @Sendable () -> Void {
    change { questions.append(answer) }
    return {}
  }

  var isAwaitingRest: Bool { !questions.isEmpty }

  /// Makes a change under the lock, and then sees to it that the jobs run.
  @discardableResult
  func change<Result>(_ body: () -> Result) -> Result {
    lock.lock()
    let result = body()
    let new = turn == nil ? Turn(of: self) : nil
    if let new { turn = new }
    lock.unlock()
    if let new { send(new) }
    return result
  }

  /// Call it with the lock held.
  func add(_ job: Job) {
    job.readySince = jobCount
    if case .task(let task) = job.work { task.isReady = true }
    ready.append(job)
  }

  private func send(_ turn: Turn) {
    let queue = turn.job?.isOnMain == true ? SystemQueue.main : RunnerQueues.take()
    queue.async { [self] in
      turn.enter { work(turn, isOnMain: queue.isMain) }
      if !queue.isMain { RunnerQueues.giveBack(queue) }
    }
  }

  private func work(_ turn: Turn, isOnMain: Bool) {
    lock.withLock {
      (turn.isOnMain, turn.isMoving) = (isOnMain, false)
      turn.startClock()
    }
    var move = turn.job.map(Move.run) ?? nextMove(of: turn)
    while true {
      switch move {
      case .run(let job): perform(job, in: turn)
      case .answer(let answers): for answer in answers { answer() }
      case .changeThread: return send(turn)
      case .resume(let other): return other.resume()
      case .stop: return
      }
      // The job's closures are released here, still inside the simulation and outside the lock.
      move = .stop
      _ = lock.withLock { endJob(of: turn) }
      move = nextMove(of: turn)
    }
  }

  func perform(_ job: Job, in turn: Turn) {
    switch job.work {
    case .task(let task): us_run(task.runtime?.handle, (job.isOnMain ? Executor.main : .pool).raw)
    case .block(let body, let queue, _) where queue.isGlobal || job.isOnMain: body()
    case .block(let body, let queue, let isBarrier):
      queue.sync(isBarrier: isBarrier) { turn.enter(body) }
    case .resume: break
    }
  }

  private func endJob(of turn: Turn) -> Job? {
    guard let job = turn.job else { return nil }
    turn.job = nil
    if let task = job.strand as? SimulatedTask { outside.watch(task) }
    return job
  }

  private func nextMove(of turn: Turn) -> Move {
    pollBlocked()
    lock.lock()
    defer { lock.unlock() }
    if turn.isPassedOver {
      blocked.didReturn(turn)
      guard self.turn == nil else { return .stop }
      (self.turn, turn.isPassedOver) = (turn, false)
    }
    if let job = takeJob() {
      if case .resume(let other) = job.work {
        leave(turn, to: other)
        return .resume(other)
      }
      turn.job = job
      // The main thread is also given back now and then, since other tests need it.
      guard job.isOnMain != turn.isOnMain || (job.isOnMain && jobCount % 512 == 0) else {
        return .run(job)
      }
      leave(turn, to: turn)
      turn.isMoving = true
      return .changeThread
    }
    lastStrand = nil
    if questions.isEmpty, isDeadlocked(), let timeline = world?.timeline {
      return .answer([
        { if !timeline.isHeld { (timeline.runtime as? SimulatedRuntime)?.reportDeadlock() } }
      ])
    }
    guard !questions.isEmpty, isAtRest() else {
      leave(turn, to: nil)
      return .stop
    }
    busy = (.zero, 0, 0)
    turn.startClock()
    defer { questions = [] }
    return .answer(questions)
  }

  func leave(_ turn: Turn, to next: Turn?) {
    busy.time += turn.stopClock()
    self.turn = next
  }
}

/// The queues on which simulations run. A private serial queue gets a thread even when the shared
/// pools are blocked.
private enum RunnerQueues {
  private static let free = Locked<[SystemQueue]>([])

  static func take() -> SystemQueue {
    free.withLock { $0.popLast() } ?? SystemQueue(DispatchQueue(label: "Understudy.Simulation"))
  }

  static func giveBack(_ queue: SystemQueue) { free.withLock { $0.append(queue) } }
}
