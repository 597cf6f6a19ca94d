import Foundation
import TimerSeams
import UnderstudyCore

/// A scheduler that fires each timer at once, one time, inside the call that adds it.
///
/// A timer's action may schedule further timers, and they fire too. The exception is a successor:
/// a timer that comes from the same line as one whose firing led to it. That one is recorded and
/// waits in `pendingTimers`, so a timer that schedules itself cannot loop.
///
/// To test when a timer fires, or code that cancels one, use `timeline.timerScheduler`.
public final class MockTimerScheduler: TimerScheduler, Sendable {
  private struct State {
    var delays: [Duration] = []
    var timers: [(timer: Timer, cause: Cause)] = []
    var known: Set<ObjectIdentifier> = []
    var handler: ((Timer) -> Void)?
    var fireLimit = 100_000
    var fireCount = 0
    var hasOverflowed = false
  }

  /// The line that scheduled a timer. All timers from `add(_:forMode:)` count as one line.
  private struct Cause: Equatable, Sendable {
    let scheduler: ObjectIdentifier
    let file: String?
    let line: UInt?
  }

  /// The firings that led to the code that is running. A task that one starts inherits them.
  @TaskLocal private static var causes: [Cause] = []

  /// Well short of what the smallest thread stack holds.
  private static let depthLimit = 100

  private let context: MockContext
  private let state = Locked(State())

  /// Makes a scheduler that belongs to the current test.
  public init(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    context = MockContext(
      "MockTimerScheduler", kind: .timer, timeline: nil, at: CallSite(fileID, filePath, line),
      mayWait: false)
  }

  /// The delay of each timer, in the order they were added.
  ///
  /// It is exact for `schedule(after:)` and `schedule(every:)`. For `add(_:forMode:)` it is the
  /// time to the fire date, rounded up: to 10 ms, above 0.1 s to 50 ms, and above 5 s to 100 ms.
  public var delays: [Duration] {
    context.checkOwner()
    return state.withLock { $0.delays }
  }

  /// Takes each timer in place of the firing. The delay is still recorded.
  public var handleAddTimer: ((Timer) -> Void)? {
    get { state.withLock { $0.handler } }
    set {
      context.checkOwner()
      state.replace(\.handler, with: newValue)
    }
  }

  /// How many timers may fire at once before the test fails: 100,000 unless changed.
  ///
  /// This ends a timer that schedules its successor from a queue or a detached task, where the
  /// scheduler cannot see that one led to the other.
  public var fireLimit: Int {
    get { state.withLock { $0.fireLimit } }
    set { state.withLock { $0.fireLimit = newValue } }
  }

  /// The timers that are still valid: repeating ones, successors, and those the handler took.
  public var pendingTimers: [Timer] { pending.map(\.timer) }

  /// Fires each pending timer one time, in the order they were added.
  public func firePendingTimers(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    context.checkOwner(at: site)
    let timers = pending
    if timers.isEmpty {
      context.fail(
        "No timer is pending, so none was fired. Each one has fired or was invalidated.", at: site)
    }
    for (timer, cause) in timers where !Self.causes.contains(cause) { fire(timer, cause: cause) }
  }

  /// Records the timer's delay and fires it. Adding it again, for another mode, does nothing.
  public func add(_ timer: Timer, forMode mode: RunLoop.Mode) {
    guard timer.isValid else { return }
    take(timer, delay: FireDate.delay(of: timer) ?? .longestDelay, origin: nil)
  }

  private var pending: [(timer: Timer, cause: Cause)] {
    state.withLock { $0.timers }.filter { $0.timer.isValid }
  }

  private func take(_ timer: Timer, delay: Duration, origin: Origin?) {
    let site = origin.map(CallSite.init)
    context.checkOwner(at: site)
    let cause = Cause(
      scheduler: ObjectIdentifier(self), file: origin.map { "\($0.fileID)" }, line: origin?.line)
    let isNew = state.withLock { state in
      guard state.known.insert(ObjectIdentifier(timer)).inserted else { return false }
      state.delays.append(delay)
      state.timers.append((timer, cause))
      return true
    }
    guard isNew else { return }
    if let handler = handleAddTimer {
      guard isWithinDepthLimit(at: site) else { return }
      Self.$causes.bind(Self.causes + [cause]) { handler(timer) }
    } else if !Self.causes.contains(cause), isWithinLimit(at: site) {
      fire(timer, cause: cause)
    }
  }

  /// Ends a handler that fires every timer, when each schedules its successor.
  private func isWithinDepthLimit(at site: CallSite?) -> Bool {
    let depth = Self.causes.count
    let hadOverflowed = state.withLock { state in
      defer { state.hasOverflowed = depth > 0 && (state.hasOverflowed || depth >= Self.depthLimit) }
      return depth > 0 && state.hasOverflowed
    }
    guard depth >= Self.depthLimit, !hadOverflowed else { return !hadOverflowed }
    context.fail(
      """
      handleAddTimer has fired \(Self.depthLimit) timers within each other, and they keep coming.

      Each timer schedules its successor. Keep the timer in the handler and fire it from the test.
      """, at: site)
    return false
  }

  private func isWithinLimit(at site: CallSite?) -> Bool {
    let fired = state.withLock { state -> Int? in
      guard state.fireCount < state.fireLimit else { return state.fireCount }
      state.fireCount += 1
      return nil
    }
    guard let fired else { return true }
    context.fail(
      """
      MockTimerScheduler has fired \(Wording.count(fired, "timer")), and they keep coming.

      A timer may be scheduling its successor from a queue. Use timeline.timerScheduler, or \
      raise fireLimit.
      """, at: site, cause: "\(fired) timers")
    return false
  }

  private func fire(_ timer: Timer, cause: Cause) {
    guard timer.isValid else { return }
    Self.$causes.bind(Self.causes + [cause]) { timer.fire() }
  }
}

extension MockTimerScheduler: ExactTimerScheduler {
  package func add(_ timer: Timer, for request: TimerRequest) {
    guard request.isAccepted(by: context) else { return timer.invalidate() }
    take(timer, delay: request.delay, origin: request.origin)
  }
}
