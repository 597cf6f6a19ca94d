import Foundation

/// A timer that tells when it is moved or invalidated, so that a mock need not keep looking.
package protocol ChangeReporting: AnyObject {
  /// Sets what to call after each change. The handler is released when the timer is invalidated.
  func onChange(_ handler: @escaping @Sendable () -> Void)

  /// Sets the fire date without calling the handler.
  func setFireDateSilently(_ date: Date)
}

// Apple's `Timer` must not be subclassed.
#if !canImport(Darwin)
  /// A timer that makes up for two gaps in the open-source Foundation.
  ///
  /// There a timer is never freed, so it would keep whatever its block captures for ever, and its
  /// tolerance always reads as zero.
  final class ReportingTimer: Timer, ChangeReporting {
    private struct State {
      var action: ConfinedAction?
      var onChange: (@Sendable () -> Void)?
      var tolerance: TimeInterval = 0
    }

    private let state: Guarded<State>

    init(fire date: Date, interval: TimeInterval, repeats: Bool, action: @escaping () -> Void) {
      let state = Guarded(State(action: ConfinedAction(run: action)))
      self.state = state
      super.init(fire: date, interval: interval, repeats: repeats) { timer in
        state.withLock { $0.action }?.run()
        // A run loop ends a one-shot timer without going through `invalidate()`.
        if !repeats { timer.invalidate() }
      }
    }

    override var fireDate: Date {
      didSet { state.withLock { $0.onChange }?() }
    }

    override var tolerance: TimeInterval {
      get { state.withLock { $0.tolerance } }
      set { state.withLock { $0.tolerance = newValue } }
    }

    override func invalidate() {
      super.invalidate()
      let last = state.withLock { state in
        defer { (state.action, state.onChange) = (nil, nil) }
        return state
      }
      last.onChange?()
    }

    func onChange(_ handler: @escaping @Sendable () -> Void) {
      state.withLock { $0.onChange = handler }
    }

    func setFireDateSilently(_ date: Date) {
      super.fireDate = date
    }
  }
#endif
