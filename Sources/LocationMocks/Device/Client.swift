/// What the device knows of one fetcher: its settings, and the services that it has started.
// Unchecked because its variables are used only under the device's lock.
final class Client: @unchecked Sendable {
  let queue: CallbackQueue
  /// The limit on the task that awaits a sibling. The app's own fetcher has none.
  let wait: SiblingWait?
  weak var fetcher: MockLocationFetcher?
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

  var isSibling: Bool { wait != nil }

  init(context: MockContext, isSibling: Bool) {
    wait = isSibling ? SiblingWait(context: context) : nil
    let affinity: CallbackQueue.Affinity =
      isSibling ? .mainAtOnce : MainThread.isCurrent ? .main : .anyThread
    queue = CallbackQueue(context: context, affinity: affinity)
  }
}

/// A running service that delivers fixes.
final class Subscription {
  /// Whether the time to the first fix has passed.
  var isReady = false
  var lastFix: Location?
  /// The virtual time of `lastFix`.
  var lastFixTime = Duration.zero
  var wait: Delay?
}

/// An outstanding `requestLocation()`.
final class FixRequest {
  enum Stage {
    case awaitingAuthorization, measuring, awaitingBetterFix, outOfTime
  }

  var stage = Stage.awaitingAuthorization
  var wait: Delay?
}
