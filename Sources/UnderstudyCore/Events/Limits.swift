package typealias Limits = Timeline.Limits

extension Timeline {
  /// The safety limits past which a timeline fails the test rather than hang.
  ///
  /// A test that passes never waits for a limit, so generous values cost nothing.
  public struct Limits: Sendable, Equatable {
    /// How long a test waits for something that does not come. Only the time in which the
    /// process is idle counts.
    ///
    /// Mocks on the timeline also use it when they wait for a request or a notification.
    public var stuck: Duration

    /// The real time for which one step waits for the work to become idle.
    ///
    /// Where that work may be another test's, the default only prints a note, and the step waits
    /// for up to an hour. A value that you set always fails the test, so limits in which it is set
    /// never equal those in which it is not.
    public var busy: Duration { didSet { isBusySet = true } }

    /// How many new events one call may set off before it counts as an endless repeat.
    ///
    /// Events that were scheduled before the call do not count. `advance` has an end of its own, so
    /// it fails only if this many fire at one instant, or if it also outlasts `busy`.
    public var events: Int

    private(set) var isBusySet = true

    /// Makes limits. Those that are left out keep their defaults.
    public init(stuck: Duration = .seconds(10), busy: Duration = .seconds(30), events: Int = 25_000)
    {
      self.stuck = stuck
      self.busy = busy
      self.events = events
    }

    /// Makes limits with the default for `busy`, which other tests' work does not use up.
    public init(stuck: Duration = .seconds(10), events: Int = 25_000) {
      self.init(stuck: stuck, busy: .seconds(30), events: events)
      isBusySet = false
    }

    /// Fails the test if a limit is negative. A huge one is allowed, as the way to have none.
    func isAccepted(by reporter: FailureReporter) -> Bool {
      let name = stuck < .zero ? "stuck" : busy < .zero ? "busy" : events < 0 ? "events" : nil
      guard let name else { return true }
      reporter.fail("The timeline's limit \"\(name)\" is negative. Pass zero or more.")
      return false
    }
  }
}
