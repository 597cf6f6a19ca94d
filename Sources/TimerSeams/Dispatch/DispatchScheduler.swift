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
  public func schedule(
    after delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping @Sendable () -> Void
  ) -> ScheduledWork {
    let origin = Origin(fileID: fileID, filePath: filePath, line: line)
    return submit(ScheduledWork(onMain: false, action), after: delay, from: origin)
  }

  /// Runs `action` on the main actor after a delay, unless the returned handle is cancelled first.
  ///
  /// This is safe on any queue: work that falls due on another one moves to the main queue.
  @discardableResult
  public func scheduleOnMainActor(
    after delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ action: @escaping @MainActor () -> Void
  ) -> ScheduledWork {
    let work = ScheduledWork(onMain: true) { MainActor.assumeIsolated { action() } }
    return submit(work, after: delay, from: Origin(fileID: fileID, filePath: filePath, line: line))
  }

  /// Performs a work item after a delay, unless the item is cancelled first.
  public func schedule(
    after delay: Duration, execute workItem: DispatchWorkItem,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    guard let mock = self as? any ExactDispatchScheduler else {
      return enqueue(workItem, after: delay)
    }
    let origin = Origin(fileID: fileID, filePath: filePath, line: line)
    mock.add(workItem, after: delay, from: origin)
  }

  private func submit(
    _ work: ScheduledWork, after delay: Duration, from origin: Origin
  ) -> ScheduledWork {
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
