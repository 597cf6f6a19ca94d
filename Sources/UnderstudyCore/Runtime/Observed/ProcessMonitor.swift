import Foundation

/// Reports when the whole process is idle, or when all of its threads are asleep.
///
/// One thread answers all callers, because two such threads would each see the other running. It
/// sleeps while there is no question. Sendable because `condition` guards every variable that has
/// no lock of its own.
package final class ProcessMonitor: @unchecked Sendable {
  /// What is known of a process whose threads are all asleep.
  package struct Quiet: Sendable {
    /// Whether every thread is known to be waiting for another, so that none will wake by itself.
    package let isCertain: Bool
    /// Whether the main thread is known to be in a sleep, or in a wait that has a timeout.
    package let willMainThreadWake: Bool
  }

  package static let shared = ProcessMonitor()

  private let condition = NSCondition()
  /// The open questions by their tickets, which are numbered in the order of asking.
  private var questions: [Int: @Sendable () -> Void] = [:]
  private var latestTicket = 0
  private var latestReason = BusyReason.running
  private var quietQuestions: [Int: @Sendable (Quiet) -> Void] = [:]
  private let endlessWork = Locked(false)

  private init() {
    let thread = Thread { self.watch() }
    thread.name = "Understudy"
    thread.qualityOfService = .userInitiated
    RealWork.run { thread.start() }
  }

  /// The latest reason why the process was not idle.
  package var busyReason: BusyReason { condition.withLock { latestReason } }

  /// Whether a wait for idle has used up its default limit, and the process has not been idle
  /// since.
  package var hasEndlessWork: Bool { endlessWork.value }

  package func noteEndlessWork() {
    guard !endlessWork.replace(with: true) else { return }
    _ = whenIdle { [endlessWork] in endlessWork.replace(with: false) }
  }

  /// Calls `answer` once, when the process is next idle. The result withdraws the question.
  package func whenIdle(_ answer: @escaping @Sendable () -> Void) -> @Sendable () -> Void {
    let ticket = condition.withLock {
      latestTicket += 1
      questions[latestTicket] = answer
      return latestTicket
    }
    RealWork.run(condition.signal)
    return { [self] in _ = condition.withLock { questions.removeValue(forKey: ticket) } }
  }

  /// Calls `answer` once, when every thread next sleeps, even if work is queued behind one of them.
  package func whenQuiet(_ answer: @escaping @Sendable (Quiet) -> Void) -> @Sendable () -> Void {
    let ticket = Locked<Int?>(0)
    // Queued work for which Dispatch has not started a thread yet does not show, so it is let start
    // first.
    Fences.afterGlobalQueues { [self] in
      condition.withLock {
        latestTicket += 1
        if ticket.replace(with: latestTicket) != nil { quietQuestions[latestTicket] = answer }
        condition.signal()
      }
    }
    return { [self] in
      _ = condition.withLock {
        ticket.replace(with: nil).flatMap { quietQuestions.removeValue(forKey: $0) }
      }
    }
  }

  private var isAsked: Bool { !questions.isEmpty || !quietQuestions.isEmpty }

  private func watch() {
    let reader = makeThreadReader {
      condition.withLock { latestReason = .outOfFiles }
      usleep(2000)
    }
    var detector = IdleDetector(threads: reader)
    while true {
      condition.withLock { while !isAsked { condition.wait() } }
      let covered = detector.awaitIdle {
        condition.withLock { latestTicket }
      } shouldContinue: { reason in
        condition.withLock {
          latestReason = reason
          return isAsked
        }
      } didFindQuiet: { ticket, blocked in
        let answers = condition.withLock {
          quietQuestions.keys.filter { $0 <= ticket }.compactMap {
            quietQuestions.removeValue(forKey: $0)
          }
        }
        guard !answers.isEmpty else { return }
        let waking = blocked?.filter {
          $0.mayWakeByItself && !ParkedThreads.ids.value.contains($0.id)
        }
        let quiet = Quiet(
          isCertain: waking?.isEmpty == true,
          willMainThreadWake: waking?.contains { $0.id == getpid() } == true)
        for answer in answers { answer(quiet) }
      }
      let answers = condition.withLock {
        if covered != nil { latestReason = .running }
        return questions.keys.filter { $0 <= covered ?? 0 }.sorted()
          .compactMap { questions.removeValue(forKey: $0) }
      }
      for answer in answers { answer() }
    }
  }
}
