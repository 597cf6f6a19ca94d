/// A `Clock` whose sleepers wake when its timeline reaches their deadline.
public struct TimelineClock: Clock {
  /// A moment on a timeline.
  public struct Instant: InstantProtocol {
    /// The virtual time between the start of the timeline and this instant.
    public let offset: Swift.Duration

    /// Makes the instant at which `offset` has elapsed.
    public init(offset: Swift.Duration = .zero) { self.offset = Self.bounded(offset) }

    /// The instant that lies `duration` later.
    public func advanced(by duration: Swift.Duration) -> Instant {
      Instant(offset: offset + Self.bounded(duration))
    }

    /// The time from this instant to `other`.
    public func duration(to other: Instant) -> Swift.Duration { other.offset - offset }

    /// Whether the first instant is the earlier.
    public static func < (lhs: Instant, rhs: Instant) -> Bool { lhs.offset < rhs.offset }

    /// Keeps sums of instants from overflowing.
    private static func bounded(_ duration: Swift.Duration) -> Swift.Duration {
      min(max(duration, .seconds(Int64.min)), .seconds(Int64.max))
    }
  }

  fileprivate let timeline: Timeline
  fileprivate var name = "sleep"
  fileprivate var site: CallSite?

  /// The instant that the timeline has reached.
  public var now: Instant { Instant(offset: timeline.elapsed) }

  /// One nanosecond, the finest difference between two due times.
  public var minimumResolution: Swift.Duration { .nanoseconds(1) }

  /// Suspends until the timeline reaches `deadline`, or throws when the task is cancelled.
  ///
  /// A deadline that is not in the future returns at once; one more than 100 years off never
  /// comes. The sleeper wakes exactly on time, unless exploration makes use of `tolerance`.
  public func sleep(until deadline: Instant, tolerance: Swift.Duration? = nil) async throws {
    timeline.reporter.checkOwnerOfWork(at: site)
    try Task.checkCancellation()
    let start = timeline.elapsed
    guard deadline.offset.nanoseconds > start.nanoseconds else { return }
    let (woken, length) = (Wait<Void>(), deadline.offset - start)
    let (event, lateness) = event(endingSleepOf: length, tolerance: tolerance) { woken.answer(()) }
    // Off the main thread, tasks that fall asleep within one step get here in any order.
    let mayRace = timeline.runtime.races != nil && !MainThread.isCurrent
    let order: TieOrder =
      mayRace ? .racing(key: "\(name) of \(length.readable) \(site?.line ?? 0)") : .scheduled
    timeline.add(event, awaitedBy: woken, order: order) { deadline.offset + lateness - $0 }
    try await woken.outcome().get()
  }

  /// The event that ends a sleep, and how much of its tolerance the seed has the sleep take.
  package func event(
    endingSleepOf length: Swift.Duration, tolerance: Swift.Duration?, action: @escaping () -> Void
  ) -> (event: Event, lateness: Swift.Duration) {
    let label = EventLabel.deferred { [name] in "\(name) of \(length.readable) ends" }
    let event = Event(label, kind: .clock, site: site, options: .init(rawValue: 0), action: action)
    guard let tolerance, let choices = timeline.choices else { return (event, .zero) }
    let slack = min(max(tolerance, .zero), .longestDelay)
    return (event, choices.pick(.zero...slack, for: "lateness of \(name) of \(length.readable)"))
  }

  /// Suspends for `duration` of virtual time. A list of pending events shows the caller's line.
  public func sleep(
    for duration: Swift.Duration, tolerance: Swift.Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws {
    try await TimelineClock(timeline: timeline, name: name, site: CallSite(fileID, filePath, line))
      .sleep(until: now.advanced(by: duration), tolerance: tolerance)
  }
}

extension Timeline {
  /// A clock in this timeline's virtual time, to inject where the app uses `ContinuousClock`.
  public var clock: TimelineClock { TimelineClock(timeline: self) }

  /// A clock whose sleeps carry a name in the transcript, and this line in lists of pending events.
  ///
  /// The `Clock` protocol does not pass on the line that sleeps, so give each component a clock of
  /// its own to tell their sleepers apart.
  public func clock(
    named name: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> TimelineClock {
    TimelineClock(timeline: self, name: "\(name) sleep", site: CallSite(fileID, filePath, line))
  }
}
