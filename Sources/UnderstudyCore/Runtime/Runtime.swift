/// Answers the question "is the work at rest?": nothing runs, and nothing is queued to run.
package protocol WorkMonitor: AnyObject, Sendable {
  /// Whether it runs one test's work itself, one job at a time, and limits how long that may take.
  /// If not, it only watches, and cannot tell one test's work from another's.
  var ownsWork: Bool { get }

  /// Calls `answer` once, when the work is next at rest. The result withdraws the question.
  func whenIdle(_ answer: @escaping @Sendable () -> Void) -> @Sendable () -> Void

  /// The tasks that have not finished, for a failure message, if it knows them.
  var unfinishedWork: String? { get }
}
