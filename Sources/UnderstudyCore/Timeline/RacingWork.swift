/// Work that has arrived on racing threads, and waits for the end of its step.
struct RacingWork {
  /// Returns false if it goes on elsewhere. What follows it then waits for the next rest.
  typealias Item = @Sendable () -> Bool

  fileprivate var arrived = RacingItems<Item>()
  /// The last one runs first.
  fileprivate var due: [Item] = []
  /// Is given up if the step does not end.
  fileprivate var watch: Wait<Void>?

  var isEmpty: Bool { arrived.isEmpty && due.isEmpty }
}

extension Timeline {
  /// Runs `work` at once or, if an awaited call will end this step, then, in the order of `key`.
  ///
  /// It is for work whose outcome depends on who is first, and which returns whether it is done.
  package func runInOrder(key: String, _ work: @escaping @Sendable () -> Bool) {
    let isKept = announce { state in
      guard state.turns.isAwaited, state.turns.nesting == 0, !waits.monitor.ownsWork else {
        return false
      }
      state.racingWork.arrived.add(work, key: key)
      return true
    }
    if isKept { watchRacingWork() } else { _ = work() }
  }

  /// Runs it up to an item that goes on elsewhere. Returns whether there was any.
  @discardableResult
  package func runRacingWork() -> Bool {
    let hasAny = state.withLock { state in
      guard !state.racingWork.isEmpty else { return false }
      state.racingWork.due.insert(
        contentsOf: state.racingWork.arrived.takeSorted().reversed(), at: 0)
      state.turns.noteWork()
      return true
    }
    guard hasAny else { return false }
    state.replace(\.racingWork.watch, with: nil)?.cancel()
    while let work = state.withLock({ $0.racingWork.due.popLast() }), work() {}
    watchRacingWork()
    return true
  }

  /// For the calls that cannot wait for rest.
  func runAllRacingWork() { while runRacingWork() {} }

  /// Code that polls for its answer, or blocks the caller's actor, would never let the step end.
  private func watchRacingWork() {
    let watch = Wait<Void>()
    let isNeeded = state.withLock { state in
      guard !state.racingWork.isEmpty, state.racingWork.watch == nil else { return false }
      state.racingWork.watch = watch
      return true
    }
    guard isNeeded else { return }
    waits.limitStep(watch).whenEnded { outcome in
      if case .givenUp = outcome { self.cutStepShort(watchedBy: watch) }
    }
  }

  /// First queues up again and again, so that tasks which other tests hold up still get here in time.
  private func cutStepShort(watchedBy watch: Wait<Void>) {
    @Sendable func isCurrent() -> Bool { state.withLock { $0.racingWork.watch === watch } }
    // It has a limit too, because the test itself may block the main thread or the pool.
    let queuing = waits.limitStep(Wait<Void>(), behindOtherTests: true)
    queuing.whenEnded { _ in if isCurrent() { self.runRacingWork() } }
    Task.detached {
      for _ in 0..<100 where isCurrent() {
        guard case .answered = await self.waits.onMainThread({}).outcome() else { break }
        await Task.yield()
      }
      queuing.answer(())
    }
  }
}
