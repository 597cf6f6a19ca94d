import Foundation
import UnderstudyCore

// The checks behind the `expect…` functions, which record while a closure runs.
extension NotificationRecorder {
  /// Stops recording, fails the test unless the matches number `count`, and returns them.
  func finish(expecting count: any ExpectedCount) -> [Value] {
    stop()
    let matches = received
    if let failure = failure(expecting: count, found: matches.count) { context.fail(failure) }
    return matches
  }

  /// Stops recording, fails the test unless the filter's names came in its order, and returns them.
  func finishInOrder() -> [Notification] where Value == Notification {
    stop()
    let matches = received
    if let failure = orderFailure(found: matches.map(\.name)) { context.fail(failure) }
    return matches
  }

  private var posts: String {
    log.paragraph(during: "while the closure ran", missing: filter.names)
  }

  private var adviceWhenMissing: String {
    "Check the \(log.hasNearMiss ? "sender and payload" : "name"). If a task posts it later, "
      + "await that work inside the closure."
  }

  private func failure(expecting count: any ExpectedCount, found: Int) -> String? {
    let check = CountCheck(count)
    if let misuse = check.misuse { return misuse }
    guard !check.allows(found) else { return nil }
    let outcome =
      found > 0
      ? "it was posted \(Wording.times(found))"
      : log.hasNearMiss ? "no post matched" : "it was never posted"
    return Wording.paragraphs(
      "Expected \(filter.description) \(check.phrase(toBe: "posted")), but \(outcome).", posts,
      check.wantsMore(than: found)
        ? adviceWhenMissing
        : "If some of these posts are right, change the count or narrow the check with from: or "
          + "where:.")
  }

  private func orderFailure(found: [Notification.Name]) -> String? {
    let expected = filter.names
    guard !expected.isEmpty else {
      return "The list of names is empty, so this check cannot fail. Name at least one."
    }
    guard found != expected else { return nil }
    let index = zip(found, expected).prefix { $0 == $1 }.count
    let outcome =
      switch (found.dropFirst(index).first, expected.dropFirst(index).first) {
      case (let came?, let wanted?): "\(came.quoted) came in place of \(wanted.quoted)"
      case (let came?, nil): "\(came.quoted) came again afterwards"
      case (nil, _): "\(expected[index].quoted) did not come"
      }
    return Wording.paragraphs(
      "Expected \(filter.description) to be posted in that order, but \(outcome).", posts,
      index == found.count
        ? adviceWhenMissing : "List each post of these names, in order. Other names are ignored.")
  }
}
