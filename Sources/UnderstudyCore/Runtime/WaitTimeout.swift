import Foundation

/// Why a wait was given up.
package struct WaitTimeout: Error, CustomStringConvertible, LocalizedError {
  package enum Cause: Sendable, Equatable {
    /// The process was idle for the whole limit, and no answer came.
    case noAnswer
    /// Every task of a simulation waits, and nothing outside it can end that.
    case deadlock
    /// The process never became idle.
    case busy(BusyReason)
    /// The wait itself was blocking the threads that queued work needs.
    case blocking(BusyReason)
  }

  package let cause: Cause
  package let limit: Duration
  package var description: String

  package init(_ cause: Cause, after limit: Duration) {
    self.cause = cause
    self.limit = limit
    description = "The wait was given up after \(limit.readable) of real time."
  }

  package var errorDescription: String? { description }

  var busyReason: BusyReason? { if case .busy(let reason) = cause { reason } else { nil } }

  /// What kept the answer from coming, if that is known. `asyncForm` replaces a blocking call.
  package func advice(asyncForm: String = "the async form") -> String? {
    switch cause {
    case .noAnswer: nil
    case .deadlock: "Every task of the simulation waits, and nothing is scheduled."
    case .busy(let reason): "After \(limit.readable), \(reason.description).\n\(reason.fix)"
    case .blocking(let reason):
      "This call was blocking \(reason == .poolBlocked ? "the pool" : "the main thread"), on which "
        + "tasks need to run. Use \(asyncForm) instead."
    }
  }
}
