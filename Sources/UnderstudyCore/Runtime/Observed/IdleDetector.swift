import Foundation

/// Decides when the process is idle: no work is running, and none is queued.
///
/// It is not enough that every thread is asleep, because work may be queued behind a thread that is
/// blocked in the middle of a job. If no thread is blocked, the process is idle. Otherwise a round of
/// fences is sent, and the process is idle if all of them run while no blocked thread does. A thread
/// that wakes during every round is running work like any other, and is waited for.
struct IdleDetector {
  private var threads: any ThreadReader
  /// Blocked threads that a round of fences has shown to stall no queue. A thread that has run
  /// since then has a new `progress`, and so is no longer in the set.
  private var harmless: Set<SleepingThread> = []
  /// Tells what is holding up the last round of fences. It is kept between calls, so that a queue
  /// that stays blocked does not fill up with fences.
  private var findObstacle: () -> BusyReason? = { nil }
  private let sendFences: (_ toMainOnly: Bool) -> () -> BusyReason?

  init(threads: any ThreadReader, sendFences: @escaping (Bool) -> () -> BusyReason? = Fences.send) {
    self.threads = threads
    self.sendFences = sendFences
  }

  /// Blocks until the process is idle. Returns the ticket of the latest question that was asked
  /// before the proof began, or nil if `shouldContinue` returns false.
  mutating func awaitIdle(
    latestTicket: () -> Int, shouldContinue: (BusyReason) -> Bool,
    didFindQuiet: (_ ticket: Int, _ blocked: Set<SleepingThread>?) -> Void = { _, _ in }
  ) -> Int? {
    let firstTicket = latestTicket()
    var cleanRounds = 0
    var fenced: ThreadReading?
    var pause = Pause()
    var pauseBetweenRounds = Pause()
    while true {
      let ticket = latestTicket()
      let hadObstacle = findObstacle() != nil
      let reading = threads.read()
      let obstacle = hadObstacle ? findObstacle() : nil
      guard case .quiet(let blocked) = reading else {
        guard shouldContinue(reading == .outOfFiles ? .outOfFiles : .running) else { return nil }
        pause.wait()
        continue
      }
      didFindQuiet(ticket, blocked)
      if let obstacle {
        (fenced, cleanRounds) = (nil, 0)
        guard shouldContinue(obstacle) else { return nil }
        pause.wait()
        continue
      }
      // The last fence ran only just now, so the reading may show the thread that held it up.
      if hadObstacle { continue }

      if let blocked {
        if fenced == reading { harmless = blocked.subtracting([.mainRunLoop]) }
        if fenced == reading || blocked.isSubset(of: harmless) { return ticket }
        if fenced != nil {
          guard shouldContinue(.running) else { return nil }
          pauseBetweenRounds.wait()
          fenced = nil
          continue
        }
      } else if fenced != nil {
        cleanRounds += 1
        if cleanRounds == threads.roundsNeeded { return firstTicket }
      }
      fenced = reading
      findObstacle = sendFences(blocked?.subtracting(harmless) == [.mainRunLoop])
      pause = Pause()
    }
  }
}

/// A sleep that gets longer with each use. Most steps end quickly, but another test's work may not.
private struct Pause {
  private var count: UInt32 = 0

  mutating func wait() {
    count = min(count + 1, 1000)
    usleep(min(5 + count * count / 8, count < 500 ? 250 : 2000))
  }
}
