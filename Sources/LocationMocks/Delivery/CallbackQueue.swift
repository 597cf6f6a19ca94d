/// Plays the part of a run loop: it holds callbacks, and runs them later, in order, one at a time.
///
/// "Later" is the next move of the timeline. It is also the next turn of the main queue, unless
/// that could race with a synchronous test on another thread. Whichever comes first does the work.
// Unchecked because only the thread that is running the callbacks uses `depth`.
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

  private struct State {
    var affinity: Affinity
    var event: ScheduledEvent?
    var isOnMainQueue = false
    var hasGivenUpOnMainThread = false
    /// Gives the callbacks to the main queue if nothing has run them within the limit.
    var fallback: Wait<Void>?
    /// The threads that wait for another to finish the callbacks.
    var waitingThreads: [Wait<Void>] = []

    var mayRunHere: Bool { affinity == .anyThread || MainThread.isCurrent }

    mutating func endRun() {
      event.take()?.cancel()
      fallback.take()?.answer(())
      while let thread = waitingThreads.popLast() { thread.answer(()) }
    }
  }

  /// What a failure calls the mock.
  let mockName: String
  private let context: MockContext
  private let callbacks: Sequenced<State>
  /// The length of the chain of callbacks, each set off by the last, that led to the running one.
  private var depth = 0

  init(of mockName: String, context: MockContext, affinity: Affinity) {
    self.mockName = mockName
    self.context = context
    callbacks = Sequenced(State(affinity: affinity))
  }

  deinit { callbacks.stage { state, _ in state.endRun() } }

  var needsMainThread: Bool { callbacks.read { $0.affinity != .anyThread } }

  /// Whether callbacks wait for the main thread, or are running there.
  var awaitsMainThread: Bool {
    callbacks.stage { $0.affinity != .anyThread && ($1.isRunning || !$1.isEmpty) }
  }

  /// Whether the caller may block until the main thread has run the callbacks.
  ///
  /// Inside a callback it may not, since the main thread might wait for that callback to return.
  var mayAwaitMainThread: Bool {
    callbacks.stage { !$0.hasGivenUpOnMainThread && !$1.isRunningHere }
  }

  /// Notes that a wait for the main thread has failed the test, so that no other is begun.
  func giveUpOnMainThread() {
    callbacks.stage { state, _ in state.hasGivenUpOnMainThread = true }
  }

  func bindToMainThread() {
    callbacks.stage { state, _ in if state.affinity == .anyThread { state.affinity = .main } }
  }

  /// Adds a callback and calls nothing, so it is safe under a lock. Follow with `runLater` or `run`.
  ///
  /// A step that only leads to a callback does not count toward the limit on endless loops.
  func add(for service: Service? = nil, counts: Bool = true, _ action: @escaping () -> Void) {
    callbacks.stage { _, queue in
      let depth = (queue.isRunningHere ? self.depth : 0) + (counts ? 1 : 0)
      queue.append(tag: service.map(AnyHashable.init)) { [unowned self] in
        self.depth = depth
        guard let (cause, fix) = RepeatGuard.judge(chain: depth, limits: context.limits) else {
          return action()
        }
        context.fail(Wording.paragraphs(cause, fix))
      }
    }
  }

  func withdraw(_ service: Service) {
    callbacks.stage { $1.withdraw(service) }
  }

  /// Sees to it that the callbacks run, but not inside this call.
  func runLater() {
    callbacks.stage { state, queue in
      guard !queue.isEmpty, !queue.isRunningHere else { return }
      if context.timeline != nil, state.event == nil {
        let options: EventOptions = state.affinity == .anyThread ? .silent : [.silent, .onMain]
        state.event = context.schedule(
          after: .zero, label: "callbacks to deliver", options: options
        ) { [weak self] in self?.run { $0.event = nil } }
      }
      let cannotRace =
        state.affinity == .mainAtOnce || (state.affinity == .main && MainThread.isCurrent)
      if context.timeline == nil || cannotRace {
        guard !state.isOnMainQueue else { return }
        state.isOnMainQueue = true
        MainThread.enqueue { self.run { $0.isOnMainQueue = false } }
      } else if state.fallback == nil {
        // A test that awaits a callback and never moves its timeline is slow, but does not hang.
        state.fallback = context.runtime.watch(Wait(), for: .answer())
        state.fallback?.whenEnded { [weak self] outcome in
          if case .givenUp = outcome { MainThread.enqueue { self?.run() } }
        }
      }
    }
  }

  /// Runs the callbacks now if this thread may, and otherwise later.
  func run() { run { _ in } }

  private func run(after prepare: (inout State) -> Void) {
    let mayRun = callbacks.stage { state, queue in
      prepare(&state)
      let hasWork = queue.isRunning || !queue.isEmpty || state.event != nil || state.fallback != nil
      return hasWork && state.mayRunHere && !queue.isRunningHere
    }
    // The caller counts on the callbacks being over, also those that another thread has begun.
    while mayRun, !callbacks.runEffects(while: { $0.mayRunHere }, finish: { $0.endRun() }) {
      guard waitForOtherThread() else { break }
    }
    // Something is left if the callbacks need the main thread.
    runLater()
  }

  /// Returns false if the other thread has not finished within the limit.
  private func waitForOtherThread() -> Bool {
    let finished = Wait<Void>()
    let isRunning = callbacks.stage { state, queue in
      if queue.isRunning { state.waitingThreads.append(finished) }
      return queue.isRunning
    }
    guard isRunning else { return true }
    guard case .answered = context.runtime.watch(finished, for: .answer()).block() else {
      return false
    }
    return true
  }
}
