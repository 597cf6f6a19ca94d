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
    try await beginSleep(until: deadline, tolerance: tolerance)?.outcome().get()
  }

  /// A wait that ends at `deadline`, or nil if that is not in the future.
  package func beginSleep(until deadline: Instant, tolerance: Swift.Duration?) throws -> Wait<Void>?
  {
    try Task.checkCancellation()
    let length = now.duration(to: deadline)
    guard deadline.offset.nanoseconds > now.offset.nanoseconds else { return nil }
    let label = "\(name) of \(length.readable)"
    let slack = min(max(tolerance ?? .zero, .zero), .longestDelay)
    let lateness = timeline.choices?.pick(.zero...slack, for: "lateness of \(label)") ?? .zero

    let woken = Wait<Void>()
    let event = Event(label + " ends", kind: .clock, site: site, options: []) { woken.answer(()) }
    // Off the main thread, tasks that fall asleep within one step get here in any order.
    let order: TieOrder =
      MainThread.isCurrent ? .scheduled : .racing(key: "\(label) \(site?.line ?? 0)")

    timeline.add(event, awaitedBy: woken, order: order) { deadline.offset + lateness - $0 }
    return woken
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
