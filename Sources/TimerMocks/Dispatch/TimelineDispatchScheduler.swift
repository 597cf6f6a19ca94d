import Foundation
import TimerSeams
import UnderstudyCore

extension Timeline {
  /// A scheduler whose work runs in this timeline's virtual time.
  ///
  /// Work that is scheduled on the main thread runs there. Any other runs on the thread that moves
  /// time.
  public var dispatchScheduler: TimelineDispatchScheduler {
    TimelineDispatchScheduler(timeline: self, isMain: false)
  }

  /// A stand-in for `DispatchQueue.main`: its work runs in virtual time, on the main thread.
  public var mainDispatchScheduler: TimelineDispatchScheduler {
    TimelineDispatchScheduler(timeline: self, isMain: true)
  }
}

/// A serial queue's stand-in, whose work runs when a timeline reaches it.
///
/// Even work with no delay waits for the timeline to advance or settle. Where Combine exists, this
/// is also a Combine `Scheduler`.
public struct TimelineDispatchScheduler: DispatchScheduler {
  let timeline: Timeline
  let context: MockContext
  private let isMain: Bool

  init(timeline: Timeline, isMain: Bool) {
    self.timeline = timeline
    self.isMain = isMain
    context = MockContext(kind: .dispatch, of: timeline)
  }

  /// Performs a work item after a delay. A negative delay, or one above 100 years, fails the test.
  public func enqueue(_ workItem: DispatchWorkItem, after delay: Duration) {
    add(workItem, after: delay, from: nil)
  }

  /// How work that is scheduled by the calling thread must fire.
  ///
  /// A serial queue never reorders its work, so exploration must not either.
  var options: EventOptions { isMain || MainThread.isCurrent ? [.inOrder, .onMain] : .inOrder }

  func accepts(_ delay: Duration, from origin: Origin?) -> Bool {
    let site = origin.map(CallSite.init)
    context.checkOwner(at: site)
    return context.accepts(delay, as: "work's delay", at: site)
  }

  func label(for delay: Duration) -> String {
    delay == .zero ? "work" : "work delayed by \(delay.readable)"
  }
}

extension TimelineDispatchScheduler: ExactDispatchScheduler {
  package func add(_ work: ScheduledWork, after delay: Duration, from origin: Origin) {
    guard accepts(delay, from: origin) else { return work.cancel() }
    let event = context.schedule(
      after: delay, label: label(for: delay), at: CallSite(origin),
      options: work.isOnMain ? [.inOrder, .onMain] : options
    ) {
      work.perform()
    }
    work.onCancel { event.cancel() }
  }

  package func add(_ workItem: DispatchWorkItem, after delay: Duration, from origin: Origin?) {
    guard accepts(delay, from: origin) else { return }
    // Dispatch makes a work item's own members safe on any thread.
    let item = UncheckedSendable(workItem)
    let event = Event(
      .text(label(for: delay)), kind: .dispatch, site: CallSite(origin), options: options
    ) {
      item.value.perform()
    }
    // Nothing announces that a work item was cancelled.
    _ = timeline.add(event, isCancelled: { item.value.isCancelled }, delay: { _ in delay })
  }
}
