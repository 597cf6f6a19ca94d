#if canImport(Darwin)
  import Combine
  import Foundation

  // Combine's schedulers never leave Apple's libraries, so their use can only be noticed.

  extension Publisher {
    @_silgen_name("upper_combine_debounce") @usableFromInline
    func replacedDebounce<S: Combine.Scheduler>(
      _ time: S.SchedulerTimeType.Stride, _ scheduler: S, _ options: S.SchedulerOptions?
    ) -> Publishers.Debounce<Self, S> {
      .init(
        upstream: self, dueTime: time, scheduler: noticed(scheduler, in: "debounce"),
        options: options)
    }

    @_silgen_name("upper_combine_delay") @usableFromInline
    func replacedDelay<S: Combine.Scheduler>(
      _ time: S.SchedulerTimeType.Stride, _ tolerance: S.SchedulerTimeType.Stride?, _ scheduler: S,
      _ options: S.SchedulerOptions?
    ) -> Publishers.Delay<Self, S> {
      .init(
        upstream: self, interval: time, tolerance: tolerance ?? scheduler.minimumTolerance,
        scheduler: noticed(scheduler, in: "delay"), options: options)
    }

    @_silgen_name("upper_combine_throttle") @usableFromInline
    func replacedThrottle<S: Combine.Scheduler>(
      _ time: S.SchedulerTimeType.Stride, _ scheduler: S, _ latest: Bool
    ) -> Publishers.Throttle<Self, S> {
      .init(
        upstream: self, interval: time, scheduler: noticed(scheduler, in: "throttle"),
        latest: latest)
    }

    @_silgen_name("upper_combine_timeout") @usableFromInline
    func replacedTimeout<S: Combine.Scheduler>(
      _ time: S.SchedulerTimeType.Stride, _ scheduler: S, _ options: S.SchedulerOptions?,
      _ error: (() -> Failure)?
    ) -> Publishers.Timeout<Self, S> {
      .init(
        upstream: self, interval: time, scheduler: noticed(scheduler, in: "timeout"),
        options: options, customError: error)
    }
  }

  private func noticed<S>(_ scheduler: S, in name: String) -> S {
    if scheduler is DispatchQueue || scheduler is RunLoop || scheduler is OperationQueue {
      World.current?.failBecauseReal("Combine's \(name) on a \(S.self)")
    }
    return scheduler
  }
#endif
