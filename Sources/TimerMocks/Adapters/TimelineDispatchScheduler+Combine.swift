#if canImport(Combine)
  import Combine
  import Foundation
  import UnderstudyCore

  // It has a dispatch queue's time and options, so it fits wherever the app erases a queue's type.
  extension TimelineDispatchScheduler: Combine.Scheduler {
    /// The time of a dispatch queue.
    public typealias SchedulerTimeType = DispatchQueue.SchedulerTimeType
    /// The options of a dispatch queue. They are ignored.
    public typealias SchedulerOptions = DispatchQueue.SchedulerOptions

    /// The timeline's elapsed time, counted from one second because Dispatch takes zero for "now".
    public var now: SchedulerTimeType {
      let uptime = UInt64(clamping: (timeline.elapsed + Self.epoch).nanoseconds)
      return SchedulerTimeType(DispatchTime(uptimeNanoseconds: uptime))
    }

    /// Zero: actions run exactly on time.
    public var minimumTolerance: SchedulerTimeType.Stride { .nanoseconds(0) }

    /// Runs `action` when the timeline next advances or settles.
    public func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void) {
      start(after: .zero, interval: nil, action)
    }

    /// Runs `action` when the timeline reaches `date`, to the microsecond.
    public func schedule(
      after date: SchedulerTimeType, tolerance: SchedulerTimeType.Stride,
      options: SchedulerOptions?, _ action: @escaping () -> Void
    ) {
      start(after: delay(until: date), interval: nil, action)
    }

    /// Runs `action` at `date` and after each `interval`, until the result is cancelled.
    public func schedule(
      after date: SchedulerTimeType, interval: SchedulerTimeType.Stride,
      tolerance: SchedulerTimeType.Stride, options: SchedulerOptions?,
      _ action: @escaping () -> Void
    ) -> any Cancellable {
      let work = start(
        after: delay(until: date), interval: .nanoseconds(interval.magnitude), action)
      return AnyCancellable { work.cancel() }
    }

    private static let epoch = Duration.seconds(1)

    private func delay(until date: SchedulerTimeType) -> Duration {
      let exact = .nanoseconds(date.dispatchTime.uptimeNanoseconds) - Self.epoch - timeline.elapsed
      // Dispatch time counts in ticks of the processor, which can be tens of nanoseconds long.
      return .microseconds(max(exact.nanoseconds / 100 + 5, 0) / 10)
    }

    @discardableResult
    private func start(
      after delay: Duration, interval: Duration?, _ action: @escaping () -> Void
    ) -> RepeatingWork {
      let work = RepeatingWork(on: self, every: interval, action)
      work.start(after: delay)
      return work
    }
  }

  /// One of Combine's actions, which may repeat.
  private final class RepeatingWork: Sendable {
    private let scheduler: TimelineDispatchScheduler
    private let interval: Duration?
    private let options: EventOptions
    // Combine hands its actions to any thread; a timeline runs one at a time.
    private let action: UncheckedSendable<() -> Void>
    private let state = Locked<(event: ScheduledEvent?, isCancelled: Bool)>((nil, false))

    init(
      on scheduler: TimelineDispatchScheduler, every interval: Duration?,
      _ action: @escaping () -> Void
    ) {
      self.scheduler = scheduler
      self.interval = interval
      self.action = UncheckedSendable(action)
      options = scheduler.options
    }

    func start(after delay: Duration) {
      if let interval, interval <= .zero {
        return scheduler.context.fail(
          "Repeating work's interval is \(interval.readable). Pass more than zero.")
      }
      if scheduler.accepts(delay, from: nil) { schedule(after: delay) }
    }

    func cancel() {
      state.replace(with: (nil, true)).event?.cancel()
    }

    private func schedule(after delay: Duration) {
      let label = interval.map { "work every \($0.readable)" } ?? scheduler.label(for: delay)
      state.withLock { state in
        guard !state.isCancelled else { return }
        state.event = scheduler.context.schedule(
          after: delay, label: label, at: CallSite(nil), options: options
        ) {
          self.action.value()
          if let interval = self.interval { self.schedule(after: interval) }
        }
      }
    }
  }
#endif
