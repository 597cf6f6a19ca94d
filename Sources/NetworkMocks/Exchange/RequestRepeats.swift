import Foundation

/// Notices an app that asks again whenever it is answered, which no limit on events would.
///
/// One request may be repeated `limits.events` times at one instant. A crawl of different requests
/// may be long and still end, so it is allowed more. Without a timeline all is one instant.
struct RequestRepeats {
  enum Verdict {
    case allowed
    /// The test fails, and so does the request, which ends most loops.
    case endless(message: String)
    /// The test has failed already.
    case refused
    /// The app ignores the errors too. Only silence keeps it from spinning.
    case ignored
  }

  private static let allowanceForDifferentRequests = 10
  /// Enough for the retries of an app that does give up.
  private static let refusalLimit = 100

  private var instant = Duration.zero
  /// By a hash of the request.
  private var counts: [Int: Int] = [:]
  private var total = 0
  private var refusals = 0
  private var hasFailedTest = false

  mutating func count(_ request: ReceivedRequest, at time: Duration, limit: Int) -> Verdict {
    if time != instant { (instant, counts, total, refusals) = (time, [:], 0, 0) }
    let (key, limit) = (request.fingerprint, max(limit, 1))
    let repeats = (counts[key] ?? 0) + 1
    (counts[key], total) = (repeats, total + 1)
    guard repeats > limit || (total - 1) / Self.allowanceForDifferentRequests >= limit else {
      return .allowed
    }
    refusals += 1
    guard refusals <= Self.refusalLimit else { return .ignored }
    guard !hasFailedTest else { return .refused }
    hasFailedTest = true
    let cause =
      repeats > limit
      ? "\(request.summary) was sent \(Wording.times(repeats)) with no time between them"
      : "\(request.summary) is the last of \(total) requests with no time between them"
    return .endless(
      message: Wording.paragraphs(
        "\(cause), and they keep coming.",
        "End the loop in the app, or give the stub a delay on a timeline. If the loop does end, "
          + "raise network.limits.events."))
  }
}
