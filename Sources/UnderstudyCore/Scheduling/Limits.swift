extension Timeline {
  /// The safety limits past which a timeline fails the test rather than hang.
  ///
  /// A test that passes never waits for a limit, so generous values cost nothing.
  public struct Limits: Sendable, Equatable {
    /// The real time for which `run` waits when everything is idle and nothing is scheduled.
    ///
    /// Mocks on the timeline also use it when they wait for a request or a notification.
    public var stuck: Duration

    /// The real time for which one step waits for the process to come to rest.
    public var busy: Duration

    /// How many new events one call may set off before it counts as an endless repeat.
    ///
    /// Events that were scheduled before the call do not count. `advance` has an end of its own, so
    /// it fails only if this many fire at one instant, or if it also outlasts `busy`.
    public var events: Int

    /// Makes limits. Those that are left out keep their defaults.
    public init(stuck: Duration = .seconds(10), busy: Duration = .seconds(30), events: Int = 25_000)
    {
      self.stuck = stuck
      self.busy = busy
      self.events = events
    }
  }
}
