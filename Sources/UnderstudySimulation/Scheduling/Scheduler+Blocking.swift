import CUnderstudySimulation
import Foundation

/// The jobs that hold a thread while they wait, and the groups that blocks wait for.
struct BlockedJobs {
  /// Something that only asking tells, and the job that then becomes ready.
  struct Condition {
    let isMet: () -> Bool
    let job: Job
  }

  var conditions: [Condition] = []
  var turns: [Turn] = []
  /// When a job was last passed over. What it waits for is not known, and may be a real sleep.
  var passedOverAt: Duration?

  var count: Int { turns.count }

  var holdsMain: Bool { !turns.isEmpty && turns.contains { $0.isOnMain } }

  mutating func didReturn(_ turn: Turn) {
    turns.removeAll { $0 === turn }
    if !turns.contains(where: \.isPassedOver) { passedOverAt = nil }
  }
}

// Dispatch work.
extension Scheduler {
  func submit(
    to queue: SystemQueue, by parent: Strand?, isBarrier: Bool, _ body: @escaping () -> Void
  ) {
    change { add(makeJob(on: queue, by: parent, isBarrier: isBarrier, body)) }
  }

  func submit(
    to queue: SystemQueue, by parent: Strand?, when isMet: @escaping () -> Bool,
    _ body: @escaping () -> Void
  ) {
    change {
      let job = makeJob(on: queue, by: parent, isBarrier: false, body)
      blocked.conditions.append(.init(isMet: isMet, job: job))
    }
  }

  /// Runs the blocks that a `sync` on the queue must wait for, as part of the caller's job.
  func flush(_ queue: SystemQueue) {
    guard let turn = Turn.onThisThread, turn.scheduler === self else { return }
    let lane = queue.lane
    // A request takes several blocks to reach its mock. Other queues owe only what was there.
    var left = lane == SystemQueue.sessionsLane ? .max : lock.withLock { ready.count(inLane: lane) }
    while left > 0,
      let job = lock.withLock({ ready.firstBlock(inLane: lane).map { take($0) } })
    {
      left -= 1
      let outer = lock.withLock { exchange(&turn.job, with: job) }
      let helper =
        job.isOnMain ? SystemQueue.main : SystemQueue(DispatchQueue(label: "Understudy.Flush"))
      let done = DispatchSemaphore(value: 0)
      // On another thread, so that the block does not find itself in the caller's task.
      helper.async {
        turn.enter { self.perform(job, in: turn) }
        done.signal()
      }
      RealWork.run { done.wait() }
      lock.withLock {
        if let task = job.strand as? SimulatedTask { outside.watch(task) }
        turn.job = outer
      }
    }
  }

  /// Blocks the caller's job, and lets the others run, until `isMet` returns true.
  ///
  /// It returns at once if the caller is not a job that has the turn, and when the run is closed.
  func block(until isMet: @escaping () -> Bool) {
    guard let turn = Turn.onThisThread, let strand = Member.current?.strand else { return }
    let hasTurn = change {
      guard self.turn === turn, lastJob == nil else { return false }
      blocked.turns.append(turn)
      let job = Job(.resume(turn), of: strand, lane: 0, isQueued: false)
      blocked.conditions.append(.init(isMet: isMet, job: job))
      leave(turn, to: nil)
      return true
    }
    guard hasTurn else { return }
    turn.sleepUntilResumed()
    lock.withLock {
      blocked.didReturn(turn)
      turn.startClock()
    }
  }

  /// Makes ready the jobs whose conditions are met. Returns whether there was any.
  @discardableResult
  func pollBlocked() -> Bool {
    lock.withLock {
      guard !blocked.conditions.isEmpty else { return false }
      let count = ready.count
      blocked.conditions = blocked.conditions.filter { condition in
        guard condition.isMet() else { return true }
        add(condition.job)
        return false
      }
      return ready.count > count
    }
  }

  /// Call it with the lock held.
  func makeJob(
    on queue: SystemQueue, by parent: Strand?, isBarrier: Bool, _ body: @escaping () -> Void
  ) -> Job {
    let strand = Strand(of: self, parent: parent, number: strandCount)
    strandCount += 1
    if log != nil { strand.name = queue.label }
    return Job(
      .block(body, queue, isBarrier: isBarrier), of: strand, lane: queue.lane, isQueued: true)
  }

  private func exchange(_ slot: inout Job?, with job: Job) -> Job? {
    defer { slot = job }
    return slot
  }
}
