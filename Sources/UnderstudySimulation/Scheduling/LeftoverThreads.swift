import CUnderstudySimulation

/// The threads that were still blocked when their simulation ended, though its test passed.
///
/// Each stays where it is, as in a real run. If a later simulation sends the signal that one waits for,
/// the thread joins that simulation. If other code does, it goes on inside its own, which is still sealed.
enum LeftoverThreads {
  /// Every thread makes each wait for the process to be idle slower. So only the newest few are kept,
  /// and the older ones end without returning.
  private static let limit = 32
  private static let blockedJobs = Locked<[BlockedJob]>([])

  /// Call it with the turn of the job's scheduler.
  static func keep(_ blocked: BlockedJob) {
    guard !blocked.isLeftover else { return }
    blocked.isLeftover = true
    if blocked.key != nil || blocked.hasTimeout { us_mark_queues_as_blocked(blocked.enteredQueues) }
    let oldest = blockedJobs.withLock { jobs in
      jobs.append(blocked)
      return jobs.count > limit ? jobs.removeFirst() : nil
    }
    if let oldest { dismiss(oldest, .retire) }
  }

  /// A job that is kept has been woken by its own scheduler.
  static func forget(_ blocked: BlockedJob) {
    _ = blockedJobs.withLock { jobs in
      jobs.firstIndex { $0 === blocked }.map { jobs.remove(at: $0) }
    }
  }

  /// Returns whether any thread was waiting for the key.
  static func wake(_ key: UnsafeRawPointer, all: Bool) -> Bool {
    let woken = blockedJobs.withLock { jobs in
      let woken = jobs.filter { $0.key == key }.prefix(all ? .max : 1)
      jobs.removeAll { job in woken.contains { $0 === job } }
      return woken
    }
    for blocked in woken {
      let own = blocked.carrier.scheduler
      // A task stays in its own simulation, and so does the thread that it has blocked.
      guard let waker = Carrier.onThisThread, waker.scheduler !== own, blocked.task == nil else {
        own.perform { own.wake(blocked) }
        continue
      }
      let scheduler = waker.scheduler
      scheduler.external.note("it woke a thread of an earlier simulation")
      let invitation = scheduler.invite(Carrier(of: scheduler, kind: .app), by: waker.strand)
      dismiss(blocked, .move(to: invitation))
    }
    return !woken.isEmpty
  }

  /// Its own scheduler does this, so that it cannot hand the thread the turn meanwhile.
  private static func dismiss(_ blocked: BlockedJob, _ dismissal: Carrier.Dismissal) {
    let own = blocked.carrier.scheduler
    own.post {
      // It may have been woken and gone on in the meantime.
      guard blocked.carrier.blocked === blocked, own.inbox.status.holder !== blocked.carrier else {
        if case .move(let invitation) = dismissal { invitation.withdraw() }
        return
      }
      own.forget(blocked)
      blocked.carrier.dismiss(dismissal)
    }
  }
}

extension BlockedJob {
  /// Ends an invitation whose thread will not come.
  func withdraw() {
    CarrierThread.run { [self] in
      _ = carrier.join(self)
      carrier.leave()
    }
  }
}
