/// What the device knows of one fetcher: its settings, and the services that it has started.
// Unchecked because its variables are used only under the dispatcher's lock.
final class Client: @unchecked Sendable {
  let queue: CallbackQueue
  /// Whether it was made for one of the async methods, and not by the app.
  let isSibling: Bool
  /// Whether a task still waits for the sibling's answer.
  var isAwaited: Bool
  /// What the task waits for, and the event that gives the wait up.
  var limit: (label: String, event: ScheduledEvent)?
  weak var fetcher: (any LocationFetcher)?
  weak var delegate: (any LocationFetcherDelegate)?
  var hasHadDelegate = false

  var desiredAccuracy = LocationAccuracy.best
  var distanceFilter = -1.0
  var headingFilter = 1.0
  var activityType = LocationActivity.other
  var allowsBackgroundUpdates = false
  var pausesAutomatically = true

  var request: FixRequest?
  var updates: Subscription?
  var significantChanges: Subscription?
  var isUpdatingHeading = false
  var lastHeading: Heading?

  init(context: MockContext, isSibling: Bool) {
    (self.isSibling, isAwaited) = (isSibling, isSibling)
    let affinity: CallbackQueue.Affinity =
      isSibling ? .mainAtOnce : MainThread.isCurrent ? .main : .anyThread
    queue = CallbackQueue(of: "fetcher", context: context, affinity: affinity)
  }

  /// Ends the limit on the task's wait, because the task has its answer or is gone.
  func stopAwaiting() {
    limit?.event.cancel()
    (isAwaited, limit) = (false, nil)
  }
}

/// A running service that delivers fixes.
final class Subscription {
  /// Whether the time to the first fix has passed.
  var isReady = false
  var lastFix: Location?
  /// The virtual time of `lastFix`.
  var lastFixTime = Duration.zero
  var delay: Delay?
}

/// An outstanding `requestLocation()`.
final class FixRequest {
  enum Stage {
    case awaitingAuthorization, measuring, awaitingBetterFix, outOfTime
  }

  var stage = Stage.awaitingAuthorization
  var delay: Delay?
}
