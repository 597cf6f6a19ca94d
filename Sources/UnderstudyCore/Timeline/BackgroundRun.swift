/// Moves time as `Timeline.run` does, for a simulation, which runs the closure and the loop itself.
package struct BackgroundRun: WaitingLoop {
  private let timeline: Timeline
  private let call: Int
  private let loop: EventLoop

  /// - Parameters:
  ///   - timeline: The timeline to move.
  ///   - goesFirst: Whether it goes before the calls that are under way.
  ///   - isDone: Asked each time that the work is idle.
  package init(on timeline: Timeline, goesFirst: Bool = false, until isDone: @escaping () -> Bool) {
    self.timeline = timeline
    call = timeline.movers.join(isRun: !goesFirst)
    loop = EventLoop(timeline, toward: .idle, mode: .run(call: call, isBodyDone: isDone))
  }

  /// Why it could not go on, once it has ended.
  package var failure: String? {
    if case .failed(let message) = loop.ending { message } else { nil }
  }

  /// Has it ask `isDone` again, in case it is waiting for a new event.
  package func wake() { timeline.movers.announceChange() }

  package func proceed(after outcome: Wait<Void>.Outcome?) -> Wait<Void>? {
    let wait = loop.proceed(after: outcome)
    if wait == nil { timeline.leave(call) }
    return wait
  }
}
