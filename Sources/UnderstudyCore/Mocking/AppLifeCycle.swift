/// A mock that behaves differently when its app is suspended.
package protocol AppLifeCycleObserver: AnyObject, Sendable {
  func app(did change: AppLifeCycle.Change)
}

/// Tells the mocks that were made in one simulation when its app is suspended.
package final class AppLifeCycle: Sendable {
  package enum Change: Sendable {
    case enterBackground
    /// The time of the suspension has passed, and none of the app's work has run yet.
    case resume
    case enterForeground
  }

  /// Sendable because weak reads are atomic.
  private struct Entry: @unchecked Sendable {
    weak var observer: (any AppLifeCycleObserver)?
  }

  private let entries = Locked<[Entry]>([])

  /// Does nothing outside a simulation. The observer is held weakly.
  package static func add(_ observer: any AppLifeCycleObserver) {
    Timeline.simulated?.participant { AppLifeCycle() }.entries.withLock {
      $0.append(Entry(observer: observer))
    }
  }

  package static func announce(_ change: Change, on timeline: Timeline) {
    for entry in timeline.participant(Self.self)?.entries.value ?? [] {
      entry.observer?.app(did: change)
    }
  }
}
