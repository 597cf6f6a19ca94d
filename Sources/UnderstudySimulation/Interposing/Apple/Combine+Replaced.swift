#if canImport(Combine) && !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Combine
  import Foundation

  /// Brings the work of Combine's operators into the simulation that the caller is in.
  ///
  /// An operator such as `debounce` calls its scheduler inside Apple's libraries, where no call can be
  /// replaced. But it finds the scheduler's methods in a witness table. So each scheduler's methods there
  /// are replaced with those of a twin, which does the same through the API that a simulation does replace.
  /// A twin holds only the scheduler, so both have one layout.
  enum CombineSchedulers {
    static func install() {
      replaceMethods(of: DispatchQueue.self, with: QueueTwin.self)
      replaceMethods(of: RunLoop.self, with: RunLoopTwin.self)
      replaceMethods(of: OperationQueue.self, with: OperationQueueTwin.self)
    }

    /// The table is writable, because the runtime also stores the associated types in it.
    private static func replaceMethods(
      of real: any Combine.Scheduler.Type, with twin: any Combine.Scheduler.Type
    ) {
      typealias Conformance = (
        type: UnsafeRawPointer, table: UnsafeMutablePointer<UnsafeRawPointer>
      )
      let (old, new) = unsafeBitCast((real, twin), to: (Conformance, Conformance).self)
      // The first entry describes the conformance, and one for each requirement follows.
      for index in methodIndices(ofConformance: new.table[0]) {
        old.table[1 + index] = new.table[1 + index]
      }
    }

    /// Which of a protocol's requirements are methods or getters, by the layout of Swift's stable ABI.
    private static func methodIndices(ofConformance conformance: UnsafeRawPointer) -> [Int] {
      let offset = Int(conformance.load(as: Int32.self))
      let target = conformance + (offset & ~1)
      let descriptor = offset & 1 == 0 ? target : target.load(as: UnsafeRawPointer.self)
      func field(at offset: Int) -> Int {
        Int(descriptor.load(fromByteOffset: offset, as: UInt32.self))
      }
      // A header of 24 bytes is followed by the constraints, of 12 bytes each, and the requirements, of 8.
      let (constraintCount, count, method, getter) = (field(at: 12), field(at: 16), 1, 3)
      return (0..<count).filter {
        [method, getter].contains(field(at: 24 + 12 * constraintCount + 8 * $0) & 0xF)
      }
    }
  }

  /// Calls `simulated` inside a simulation. No job is switched there, since Combine may hold a lock.
  private func either<Value>(_ real: @autoclosure () -> Value, or simulated: () -> Value) -> Value {
    World.current == nil ? real() : withoutSwitchingJobs(simulated)
  }

  /// Combine hands its actions to any thread, without marking them `Sendable`.
  private func sendable(_ action: @escaping () -> Void) -> @Sendable () -> Void {
    { [action = UncheckedSendable(action)] in action.value() }
  }

  private func startTimer(
    on queue: DispatchQueue, at deadline: DispatchTime, every interval: DispatchTimeInterval,
    _ action: @escaping () -> Void
  ) -> any Cancellable {
    let timer = DispatchSource.makeTimerSource(queue: queue)
    timer.schedule(deadline: deadline, repeating: interval)
    timer.setEventHandler(handler: sendable(action))
    timer.resume()
    return AnyCancellable { timer.cancel() }
  }

  private struct QueueTwin: Combine.Scheduler {
    typealias Time = DispatchQueue.SchedulerTimeType
    typealias Options = DispatchQueue.SchedulerOptions

    let queue: DispatchQueue

    var now: Time { either(queue.now) { Time(.now()) } }
    var minimumTolerance: Time.Stride { queue.minimumTolerance }

    func schedule(options: Options?, _ action: @escaping () -> Void) {
      either(queue.schedule(options: options, action)) {
        queue.async(group: options?.group, flags: options?.flags ?? [], execute: sendable(action))
      }
    }

    func schedule(
      after time: Time, tolerance: Time.Stride, options: Options?, _ action: @escaping () -> Void
    ) {
      either(queue.schedule(after: time, tolerance: tolerance, options: options, action)) {
        queue.asyncAfter(
          deadline: time.dispatchTime, flags: options?.flags ?? [], execute: sendable(action))
      }
    }

    func schedule(
      after time: Time, interval: Time.Stride, tolerance: Time.Stride, options: Options?,
      _ action: @escaping () -> Void
    ) -> any Cancellable {
      either(
        queue.schedule(
          after: time, interval: interval, tolerance: tolerance, options: options, action)
      ) { startTimer(on: queue, at: time.dispatchTime, every: interval.timeInterval, action) }
    }
  }

  private struct RunLoopTwin: Combine.Scheduler {
    typealias Time = RunLoop.SchedulerTimeType
    typealias Options = RunLoop.SchedulerOptions

    let loop: RunLoop

    var now: Time { either(loop.now) { Time(Date()) } }
    var minimumTolerance: Time.Stride { loop.minimumTolerance }

    func schedule(options: Options?, _ action: @escaping () -> Void) {
      either(loop.schedule(options: options, action)) { loop.perform(sendable(action)) }
    }

    func schedule(
      after time: Time, tolerance: Time.Stride, options: Options?, _ action: @escaping () -> Void
    ) {
      either(loop.schedule(after: time, tolerance: tolerance, options: options, action)) {
        _ = addTimer(at: time.date, every: nil, sendable(action))
      }
    }

    func schedule(
      after time: Time, interval: Time.Stride, tolerance: Time.Stride, options: Options?,
      _ action: @escaping () -> Void
    ) -> any Cancellable {
      either(
        loop.schedule(
          after: time, interval: interval, tolerance: tolerance, options: options, action)
      ) {
        let timer = addTimer(at: time.date, every: interval.timeInterval, sendable(action))
        return AnyCancellable { timer.invalidate() }
      }
    }

    private func addTimer(
      at date: Date, every interval: TimeInterval?, _ action: @escaping @Sendable () -> Void
    ) -> Timer {
      let timer = Timer(fire: date, interval: interval ?? 0, repeats: interval != nil) { _ in
        action()
      }
      loop.add(timer, forMode: .default)
      return timer
    }
  }

  private struct OperationQueueTwin: Combine.Scheduler {
    typealias Time = OperationQueue.SchedulerTimeType
    typealias Options = OperationQueue.SchedulerOptions

    let queue: OperationQueue

    var now: Time { either(queue.now) { Time(Date()) } }
    var minimumTolerance: Time.Stride { queue.minimumTolerance }

    func schedule(options: Options?, _ action: @escaping () -> Void) {
      either(queue.schedule(options: options, action), or: adding(action))
    }

    func schedule(
      after time: Time, tolerance: Time.Stride, options: Options?, _ action: @escaping () -> Void
    ) {
      either(queue.schedule(after: time, tolerance: tolerance, options: options, action)) {
        DispatchQueue.global().asyncAfter(deadline: deadline(at: time), execute: adding(action))
      }
    }

    func schedule(
      after time: Time, interval: Time.Stride, tolerance: Time.Stride, options: Options?,
      _ action: @escaping () -> Void
    ) -> any Cancellable {
      either(
        queue.schedule(
          after: time, interval: interval, tolerance: tolerance, options: options, action)
      ) {
        let period = delay(of: interval.timeInterval)
        return startTimer(on: .global(), at: deadline(at: time), every: period, adding(action))
      }
    }

    private func adding(_ action: @escaping () -> Void) -> @Sendable () -> Void {
      { [queue, action = sendable(action)] in queue.addOperation(action) }
    }

    private func deadline(at time: Time) -> DispatchTime {
      .now() + delay(of: time.date.timeIntervalSinceNow)
    }

    private func delay(of seconds: TimeInterval) -> DispatchTimeInterval {
      VirtualClock.delay(seconds: seconds).map { .nanoseconds(Int($0.nanoseconds)) } ?? .never
    }
  }

  extension Timer {
    /// Foundation makes this timer itself, and publishes its own real dates.
    @_silgen_name("upper_timer_publish") @usableFromInline
    static func replacedPublish(
      _ interval: TimeInterval, _ tolerance: TimeInterval?, _ loop: RunLoop, _ mode: RunLoop.Mode,
      _ options: RunLoop.SchedulerOptions?
    ) -> TimerPublisher {
      World.current?.failBecauseReal("Timer.publish")
      return TimerPublisher(
        interval: interval, tolerance: tolerance, runLoop: loop, mode: mode, options: options)
    }
  }
#endif
