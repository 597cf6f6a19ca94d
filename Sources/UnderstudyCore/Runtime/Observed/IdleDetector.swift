import Foundation

/// Decides when no work is running and none is queued.
///
/// Quiet threads are not enough: work may be queued behind a thread that sleeps in the middle of a
/// job. If no thread does, the process is at rest. Otherwise fences show whether a queue is stalled.
/// They prove that none was if they all ran while the blocked threads did not move.
struct IdleDetector {
  /// A neighbour may block a queue again and again without a gap. Each round lets queued work take
  /// at least one more hop, so after this many it is taken to be done.
  static let patience = 128

  private var threads: any ThreadReader
  /// Blocked threads that were shown to stall nothing. One that has run since no longer matches.
  private var harmless: Set<SleepingThread> = []
  /// Kept between waits, so that a queue that stays blocked does not fill up with fences.
  private var findObstacle: () -> BusyReason? = { nil }
  private let sendFences: (_ toMainOnly: Bool) -> () -> BusyReason?

  init(threads: any ThreadReader, sendFences: @escaping (Bool) -> () -> BusyReason? = Fences.send) {
    self.threads = threads
    self.sendFences = sendFences
  }

  /// Returns the latest ticket that the proof of rest covers, or nil if told not to continue.
  mutating func awaitIdle(
    latestTicket: () -> Int, shouldContinue: (BusyReason) -> Bool,
    didFindQuiet: (_ ticket: Int, _ blocked: Set<SleepingThread>?) -> Void = { _, _ in }
  ) -> Int? {
    let firstTicket = latestTicket()
    var cleanRounds = 0
    var fenced: ThreadReading?
    var pause = Pause()
    var rounds = 0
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
      } else if fenced != nil {
        cleanRounds += 1
        if cleanRounds == threads.roundsNeeded { return firstTicket }
      }
      if rounds == Self.patience { return firstTicket }
      rounds += 1
      fenced = reading
      findObstacle = sendFences(blocked?.subtracting(harmless) == [.mainRunLoop])
      pause = Pause()
    }
  }
}

/// The gap between two readings: short while a step is young, longer while a neighbour works on.
private struct Pause {
  private var count: UInt32 = 0

  mutating func wait() {
    count = min(count + 1, 1000)
    usleep(min(5 + count * count / 8, count < 500 ? 250 : 2000))
  }
}
