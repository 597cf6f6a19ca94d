import Foundation

/// Something that runs work after a delay.
///
/// An app passes a `DispatchQueue`. A test passes `timeline.dispatchScheduler`.
public protocol DispatchScheduler: Sendable {
  /// Performs a work item after a delay. Implement this in a type of your own; call `schedule`.
  func enqueue(_ workItem: DispatchWorkItem, after delay: Duration)
}

extension DispatchQueue: DispatchScheduler {
  /// Submits a work item to this queue after a delay. A negative delay counts as zero.
  public func enqueue(_ workItem: DispatchWorkItem, after delay: Duration) {
    if delay > .zero {
      asyncAfter(deadline: .now() + delay.schedulableSeconds, execute: workItem)
    } else {
      self.async(execute: workItem)
    }
  }
}

extension DispatchScheduler {
  /// Runs `action` after a delay, unless the returned handle is cancelled first.
  ///
  /// The action never runs inside this call. Releasing the handle does not cancel it.
  @discardableResult
  @inlinable @inline(__always)
  public func schedule(
    after delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping @Sendable () -> Void
  ) -> ScheduledWork {
    submit(action, onMain: false, after: delay, from: Origin(fileID, filePath, line))
  }

  /// Runs `action` on the main actor after a delay, unless the returned handle is cancelled first.
  ///
  /// This is safe on any queue: work that falls due on another one moves to the main queue.
  @discardableResult
  @inlinable @inline(__always)
  public func scheduleOnMainActor(
    after delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping @MainActor () -> Void
  ) -> ScheduledWork {
    submit(
      { MainActor.assumeIsolated { action() } }, onMain: true, after: delay,
      from: Origin(fileID, filePath, line))
  }

  /// Performs a work item after a delay, unless the item is cancelled first.
  @inlinable @inline(__always)
  public func schedule(
    after delay: Duration, execute workItem: DispatchWorkItem,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    submit(workItem, after: delay, from: Origin(fileID, filePath, line))
  }

  @usableFromInline
  func submit(_ workItem: DispatchWorkItem, after delay: Duration, from origin: Origin) {
    guard let mock = self as? any ExactDispatchScheduler else {
      return enqueue(workItem, after: delay)
    }
    mock.add(workItem, after: delay, from: origin)
  }

  @usableFromInline
  func submit(
    _ action: @escaping @Sendable () -> Void, onMain: Bool, after delay: Duration,
    from origin: Origin
  ) -> ScheduledWork {
    let work = ScheduledWork(onMain: onMain, action)
    if let mock = self as? any ExactDispatchScheduler {
      mock.add(work, after: delay, from: origin)
    } else if work.isOnMain, self as? DispatchQueue !== DispatchQueue.main {
      enqueue(DispatchWorkItem { DispatchQueue.main.async { work.perform() } }, after: delay)
    } else {
      enqueue(DispatchWorkItem { work.perform() }, after: delay)
    }
    return work
  }
}

/// A scheduler that wants what a `DispatchWorkItem` cannot give: the caller's line, and word of
/// cancellation.
package protocol ExactDispatchScheduler {
  func add(_ work: ScheduledWork, after delay: Duration, from origin: Origin)
  func add(_ workItem: DispatchWorkItem, after delay: Duration, from origin: Origin?)
}
