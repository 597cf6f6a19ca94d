import Foundation

/// Plays the part of a run loop: it holds callbacks, and runs them later, in order, one at a time.
///
/// "Later" is the next move of the timeline. It is also the next turn of the main queue, unless
/// that could race with a synchronous test on another thread. Whichever comes first does the work.
// Unchecked because `lock` guards every variable.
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

  /// What a failure calls the mock.
  let mockName: String
  /// Set once a wait for the main thread has failed the test, so that no other is begun.
  let hasGivenUpOnMainThread = Locked(false)
  private let context: MockContext
  private let lock = Locked(())
  private var affinity: Affinity
  private var callbacks: ArraySlice<Callback> = []
  private var runner: (thread: Thread, depth: Int)?
  private var event: ScheduledEvent?
  private var isOnMainQueue = false
  /// Answered when the callbacks next begin to run.
  private var nextRun: Wait<Void>?
  /// Under way while they run.
  private let running = WorkCount()

  init(of mockName: String, context: MockContext, affinity: Affinity) {
    self.mockName = mockName
    self.context = context
    self.affinity = affinity
  }

  deinit {
    event?.cancel()
    nextRun?.cancel()
  }

  var needsMainThread: Bool { lock.run { affinity != .anyThread } }

  /// Whether callbacks wait for the main thread, or are running there.
  var awaitsMainThread: Bool {
    lock.run { affinity != .anyThread && (runner != nil || !callbacks.isEmpty) }
  }

  /// Whether the caller is inside one of the callbacks.
  var isRunningHere: Bool { lock.run { runner?.thread === Thread.current } }

  func bindToMainThread() {
    lock.run { if affinity == .anyThread { affinity = .main } }
  }

  /// Adds a callback and calls nothing, so it is safe under a lock. Follow with `runLater` or `run`.
  ///
  /// A step that only leads to a callback does not count toward the limit on endless loops.
  func add(for service: Service? = nil, counts: Bool = true, _ action: @escaping () -> Void) {
    lock.run {
      let before = runner.map { $0.thread === Thread.current ? $0.depth : 0 } ?? 0
      let depth = before + (counts ? 1 : 0)
      callbacks.append(Callback(service: service, depth: depth, action: action))
    }
  }

  func withdraw(_ service: Service) {
    lock.run { callbacks.removeAll { $0.service == service } }
  }

  /// Sees to it that the callbacks run, but not inside this call.
  func runLater() {
    lock.run {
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
        MainThread.enqueue { self.run { $0.isOnMainQueue = false } }
      } else if nextRun == nil {
        // A test that awaits a callback and never moves its timeline is slow, but does not hang.
        nextRun = context.runtime.watch(Wait(), for: .answer())
        nextRun?.whenEnded { [weak self] outcome in
          if case .givenUp = outcome { MainThread.enqueue { self?.run() } }
        }
      }
    }
  }

  /// Runs the callbacks now if this thread may, and otherwise later.
  func run() { run { _ in } }

  private func run(after prepare: (CallbackQueue) -> Void) {
    guard beginRun(after: prepare) else { return runLater() }
    while let callback = next() {
      if let (cause, fix) = RepeatGuard.judge(chain: callback.depth, limits: context.limits) {
        context.fail(Wording.paragraphs(cause, fix))
        continue
      }
      callback.action?()
    }
    // Something is left if a callback bound the queue to the main thread.
    runLater()
  }

  private var mayRunHere: Bool { affinity == .anyThread || MainThread.isCurrent }

  private func beginRun(after prepare: (CallbackQueue) -> Void) -> Bool {
    let (isTaken, otherRun) = lock.run { () -> (Bool, Wait<Void>?) in
      prepare(self)
      let hasWork = runner != nil || !callbacks.isEmpty || event != nil || nextRun != nil
      guard hasWork, mayRunHere, runner?.thread !== Thread.current else { return (false, nil) }
      guard runner == nil else { return (false, running.finished()) }
      runner = (Thread.current, 0)
      running.begin()
      nextRun?.answer(())
      nextRun = nil
      return (true, nil)
    }
    // The caller counts on the callbacks being over, also those that another thread has begun.
    guard let otherRun, case .answered = context.runtime.watch(otherRun, for: .answer()).block()
    else {
      return isTaken
    }
    return beginRun { _ in }
  }

  /// Takes the next callback, or else ends the running.
  private func next() -> Callback? {
    lock.run {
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
      running.end()
      return nil
    }
  }
}
