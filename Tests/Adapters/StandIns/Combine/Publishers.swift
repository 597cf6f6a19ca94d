// The operators that a simulation notices, from Apple's documentation. They are only compiled against.

public protocol Publisher {
  associatedtype Failure: Error
}

public enum Publishers {
  public struct Debounce<Upstream: Publisher, Context: Scheduler> {
    public init(
      upstream: Upstream, dueTime: Context.SchedulerTimeType.Stride, scheduler: Context,
      options: Context.SchedulerOptions?
    ) {}
  }

  public struct Delay<Upstream: Publisher, Context: Scheduler> {
    public init(
      upstream: Upstream, interval: Context.SchedulerTimeType.Stride,
      tolerance: Context.SchedulerTimeType.Stride, scheduler: Context,
      options: Context.SchedulerOptions? = nil
    ) {}
  }

  public struct Throttle<Upstream: Publisher, Context: Scheduler> {
    public init(
      upstream: Upstream, interval: Context.SchedulerTimeType.Stride, scheduler: Context,
      latest: Bool
    ) {}
  }

  public struct Timeout<Upstream: Publisher, Context: Scheduler> {
    public init(
      upstream: Upstream, interval: Context.SchedulerTimeType.Stride, scheduler: Context,
      options: Context.SchedulerOptions?, customError: (() -> Upstream.Failure)?
    ) {}
  }
}
