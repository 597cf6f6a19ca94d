import Foundation

/// Plays the part of a run loop: it holds callbacks, and runs them later, in order, one at a time.
///
/// "Later" is the next move of the timeline. It is also the next turn of the main queue, unless
/// that could race with a synchronous test on another thread. Whichever comes first does the work.
// Unchecked because `condition` guards every variable.
final class CallbackQueue: @unchecked Sendable {
  enum Affinity {
    /// Runs on whichever thread drives the mock.
    case anyThread
    /// Runs on the main thread.
    case main
    /// Runs on the main thread without waiting for the timeline, as a task may be awaiting it.
    case mainAtOnce
  }

  /// What a callback belongs to, so that stopping a service can withdraw it.
  enum Service {
    case request, updates, significantChanges, heading
  }

  private struct Callback {
    let service: Service?
    /// The length of the chain of callbacks, each set off by the last, that led to this one.
    let depth: Int
    var action: (() -> Void)?
  }

  private let context: MockContext
  private let condition = NSCondition()
  private var affinity: Affinity
  private var callbacks: ArraySlice<Callback> = []
  private var runner: (thread: Thread, depth: Int)?
  private var event: ScheduledEvent?
  private var isOnMainQueue = false
  private var hasSafetyNet = false
  private var turns = 0

  init(context: MockContext, affinity: Affinity) {
    self.context = context
    self.affinity = affinity
  }

  deinit { event?.cancel() }

  var needsMainThread: Bool { condition.withLock { affinity != .anyThread } }

  /// Whether callbacks wait for the main thread, or are running there.
  var awaitsMainThread: Bool {
    condition.withLock { affinity != .anyThread && (runner != nil || !callbacks.isEmpty) }
  }

  /// Whether the caller is inside one of the callbacks.
  var isRunningHere: Bool { condition.withLock { runner?.thread === Thread.current } }

  func bindToMainThread() {
    condition.withLock { if affinity == .anyThread { affinity = .main } }
  }

  /// Adds a callback and calls nothing, so it is safe under a lock. Follow with `runLater` or `run`.
  ///
  /// A step that only leads to a callback does not count toward the limit on endless loops.
  func add(for service: Service? = nil, counts: Bool = true, _ action: @escaping () -> Void) {
    condition.withLock {
      let before = runner.map { $0.thread === Thread.current ? $0.depth : 0 } ?? 0
      let depth = before + (counts ? 1 : 0)
      callbacks.append(Callback(service: service, depth: depth, action: action))
    }
  }

  func withdraw(_ service: Service) {
    condition.withLock { callbacks.removeAll { $0.service == service } }
  }

  /// Sees to it that the callbacks run, but not inside this call.
  func runLater() {
    condition.withLock {
      guard !callbacks.isEmpty, runner?.thread !== Thread.current else { return }
      if context.timeline != nil, event == nil {
        let options: EventOptions = affinity == .anyThread ? .silent : [.silent, .onMain]
        event = context.schedule(after: .zero, label: "callbacks to deliver", options: options) {
          [weak self] in self?.run { $0.event = nil }
        }
      }
      let cannotRace = affinity == .mainAtOnce || (affinity == .main && MainThread.isCurrent)
      if context.timeline == nil || cannotRace {
        guard !isOnMainQueue else { return }
        isOnMainQueue = true
        DispatchQueue.main.async { self.run { $0.isOnMainQueue = false } }
      } else if !hasSafetyNet {
        // A test that awaits a callback and never moves its timeline is slow, but does not hang.
        hasSafetyNet = true
        let turn = turns
        DispatchQueue.main.asyncAfter(deadline: .after(context.limits.stuck)) { [weak self] in
          self?.runIfNeglected(since: turn)
        }
      }
    }
  }

  /// Runs the callbacks now if this thread may, and otherwise later.
  func run() { run { _ in } }

  private func runIfNeglected(since turn: Int) {
    let isNeglected = condition.withLock {
      hasSafetyNet = false
      return turns == turn
    }
    if isNeglected { run() } else { runLater() }
  }

  private func run(after prepare: (CallbackQueue) -> Void) {
    guard takeTurn(after: prepare) else { return runLater() }
    while let callback = next() {
      guard callback.depth <= 1 || callback.depth <= context.limits.events else {
        context.fail(
          """
          The app asks again in every callback, and the mock answers at once: \
          \(Wording.count(callback.depth - 1, "callback")) came in a row with no time between them.

          End the loop in the app, or make the mock with a timeline and give it a delay.
          If the loop does end, raise timeline.limits.events.
          """)
        continue
      }
      callback.action?()
    }
    // Something is left if a callback bound the queue to the main thread.
    runLater()
  }

  private var mayRunHere: Bool { affinity == .anyThread || MainThread.isCurrent }

  private func takeTurn(after prepare: (CallbackQueue) -> Void) -> Bool {
    condition.withLock {
      prepare(self)
      guard runner != nil || !callbacks.isEmpty || event != nil else { return false }
      guard mayRunHere, runner?.thread !== Thread.current else { return false }
      // The caller counts on the callbacks being over, also those that another thread has begun.
      if runner != nil {
        let deadline = Date(timeIntervalSinceNow: context.limits.stuck.timeInterval)
        while runner != nil { if !condition.wait(until: deadline) { return false } }
      }
      runner = (Thread.current, 0)
      turns += 1
      return true
    }
  }

  /// Takes the next callback, or else ends the turn.
  private func next() -> Callback? {
    condition.withLock {
      if mayRunHere, let callback = callbacks.first {
        runner?.depth = callback.depth
        // A slice keeps what it drops, and would release the user's closure later, under the lock.
        callbacks[callbacks.startIndex].action = nil
        callbacks.removeFirst()
        if callbacks.isEmpty { callbacks = [] }
        return callback
      }
      runner = nil
      event?.cancel()
      event = nil
      condition.broadcast()
      return nil
    }
  }
}
