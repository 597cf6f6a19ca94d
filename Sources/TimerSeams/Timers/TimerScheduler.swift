import Foundation

/// Something that fires `Timer`s.
///
/// An app passes a `RunLoop`. A test passes `timeline.timerScheduler` or a `MockTimerScheduler`.
/// Like a run loop, a scheduler is used from the thread that its timers are to fire on.
public protocol TimerScheduler {
  /// Takes a timer and fires it at its fire date.
  ///
  /// Prefer `schedule(after:)` and `schedule(every:)`. A `Timer` does not remember its delay, so a
  /// mock has to work it out from the fire date and round it.
  func add(_ timer: Timer, forMode mode: RunLoop.Mode)
}

extension RunLoop: TimerScheduler {}

extension TimerScheduler {
  /// Calls `action` once after a delay, unless the returned timer is invalidated first.
  ///
  /// A run loop takes a negative delay as zero. A mock fails the test.
  ///
  /// - Parameters:
  ///   - delay: How long from now the timer is due.
  ///   - tolerance: How much later than that it may fire.
  ///   - mode: The run loop mode in which it fires.
  ///   - isolation: The caller's actor. A mock fails the test unless it is the main one, or none.
  ///   - fileID: Where the timer was scheduled, for a test's messages.
  ///   - filePath: Where the timer was scheduled, for a test's messages.
  ///   - line: Where the timer was scheduled, for a test's messages.
  ///   - action: The work. It may touch the state of the main actor, or of the calling thread, when
  ///     it is scheduled from there. It does not run on any other actor.
  @discardableResult
  @inlinable @inline(__always)
  public func schedule(
    after delay: Duration, tolerance: Duration = .zero, mode: RunLoop.Mode = .default,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping () -> Void
  ) -> Timer {
    schedule(
      delay, repeats: false, tolerance, mode, on: isolation, from: Origin(fileID, filePath, line),
      action)
  }

  /// Calls `action` after each interval, until the returned timer is invalidated.
  ///
  /// A run loop takes an interval under 0.1 ms as 0.1 ms. A mock fails the test unless it is
  /// positive. The other parameters are those of `schedule(after:)`.
  @discardableResult
  @inlinable @inline(__always)
  public func schedule(
    every interval: Duration, tolerance: Duration = .zero, mode: RunLoop.Mode = .default,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping () -> Void
  ) -> Timer {
    schedule(
      interval, repeats: true, tolerance, mode, on: isolation, from: Origin(fileID, filePath, line),
      action)
  }

  @usableFromInline
  func schedule(
    _ delay: Duration, repeats: Bool, _ tolerance: Duration, _ mode: RunLoop.Mode,
    on actor: (any Actor)?, from origin: Origin, _ action: @escaping () -> Void
  ) -> Timer {
    let request = TimerRequest(
      delay: delay, repeats: repeats, tolerance: tolerance, origin: origin,
      isFromOtherActor: actor != nil && actor !== MainActor.shared)
    let timer = request.makeTimer(action)
    if let mock = self as? any ExactTimerScheduler {
      mock.add(timer, for: request)
    } else {
      add(timer, forMode: mode)
    }
    return timer
  }
}

/// A scheduler that wants what a `Timer` cannot hold: the exact delay and the caller's line.
package protocol ExactTimerScheduler {
  func add(_ timer: Timer, for request: TimerRequest)
}
