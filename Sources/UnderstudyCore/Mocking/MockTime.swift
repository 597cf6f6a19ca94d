import Foundation

/// The time in which a mock lives: that of a `Timeline`, or `RealTime` for a mock that has none.
///
/// A `MockContext` picks one when it is made, and has no branch on the kind of time after that.
protocol MockTime: Sendable {
  var runtime: any Runtime { get }
  /// The decisions of the seed. Nil outside exploration.
  var choices: Choices? { get }

  var now: Date { get }
  /// The date, read in a way that does not count as showing it to the app.
  var wallClock: (now: Date, wasShown: Bool) { get }
  /// The virtual time that has passed.
  var elapsed: Duration { get }

  /// Where the mock's racing threads are put in order. Nil if they need no order.
  var races: (any RaceOrder)? { get }
  /// The last lines of the transcript, for a failure message.
  var transcriptEnding: String? { get }

  func note(_ text: EventLabel, kind: EventKind, raceKey: String?, awaitedBy awaiter: WeakTask?)

  func schedule(_ event: Event, after delay: Duration, order: TieOrder) -> ScheduledEvent

  /// Schedules the event that answers `wait`. The wait is given up if only the test could make the
  /// event fire, and does not.
  func schedule<Value>(
    _ event: Event, after delay: Duration, order: TieOrder, awaitedBy wait: Wait<Value>)

  /// Has the waits that only the test can end cancelled when that run ends.
  func enroll(in run: TestRun?)
}

extension Timeline: MockTime {
  var races: (any RaceOrder)? { runtime.races }

  var transcriptEnding: String? { diagnoses.transcriptEnding }

  func schedule(_ event: Event, after delay: Duration, order: TieOrder) -> ScheduledEvent {
    add(event, order: order) { _ in delay }
  }

  func schedule<Value>(
    _ event: Event, after delay: Duration, order: TieOrder, awaitedBy wait: Wait<Value>
  ) {
    add(event, awaitedBy: wait, order: order) { _ in delay }
  }
}
