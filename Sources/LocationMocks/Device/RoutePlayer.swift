import Foundation

/// Moves the device along a route.
final class RoutePlayer {
  private final class Playback {
    var cursor: RouteCursor
    let site: CallSite
    let start: Date
    var nextPoint: Delay?
    /// The step that `nextPoint` takes, and the elapsed time at which it is due.
    var next: (step: RouteCursor.Step, due: Duration)?

    init(_ cursor: RouteCursor, site: CallSite, start: Date) {
      self.cursor = cursor
      self.site = site
      self.start = start
    }
  }

  /// Called at each point that gives a fix, with its date if the timeline cannot tell it.
  var didReachFix: (Date?) -> Void = { _ in }
  private var playback: Playback?

  private let dispatcher: Dispatcher
  private let receiver: Receiver
  private let regions: RegionMonitor

  init(dispatcher: Dispatcher, receiver: Receiver, regions: RegionMonitor) {
    self.dispatcher = dispatcher
    self.receiver = receiver
    self.regions = regions
  }

  /// Plays a route: along the timeline, or without one inside this call. It takes the lock itself.
  func play(_ cursor: RouteCursor, at site: CallSite) {
    guard dispatcher.context.timeline == nil else {
      return dispatcher.change(by: .test, at: site) { start(cursor, at: site) }
    }
    dispatcher.change(by: .test, at: site) {}
    dispatcher.queues.runBesideCallbacks(for: dispatcher.context, at: site) { [self] in
      weak var started: Playback?
      dispatcher.change(by: .time) {
        start(cursor, at: site)
        started = playback
      }
      // One step at a time, so that the app reacts to each fix before the next is measured.
      while started != nil {
        dispatcher.change(by: .time) { if started === playback { takeNextStep() } }
      }
    }
    dispatcher.change(by: .interruption, at: site) {}
  }

  /// Ends the route, if there is one, and leaves the device standing.
  func stop() {
    guard playback != nil else { return }
    playback = nil
    receiver.position?.speed = 0
    receiver.position?.speedAccuracy = 0
  }

  /// Takes the steps that fell due while the app was suspended, since the device went on moving.
  func catchUp() {
    guard let now = dispatcher.context.timeline?.elapsed else { return }
    while let (step, due) = playback?.next, due < now { take(step, lateBy: now - due) }
  }

  private func start(_ cursor: RouteCursor, at site: CallSite) {
    playback = Playback(cursor, site: site, start: receiver.now)
    takeNextStep()
  }

  private func takeNextStep() {
    if let step = playback?.cursor.next() { take(step) } else { stop() }
  }

  private func take(_ step: RouteCursor.Step, lateBy lateness: Duration = .zero) {
    guard let playback else { return }
    let context = dispatcher.context
    let start = step.isContinuous ? receiver.position?.coordinate : nil
    (receiver.position, receiver.isOnRoute) = (step.location, true)
    let date = context.timeline == nil ? playback.start + step.offset.timeInterval : nil
    if let date {
      receiver.clockLead = max(receiver.clockLead, date.timeIntervalSince(context.now))
    }
    if step.isFix { didReachFix(lateness > .zero ? context.now - lateness.timeInterval : date) }
    regions.update(travellingFrom: start)

    guard let timeline = context.timeline else { return }
    guard let next = playback.cursor.next() else { return stop() }
    let delay = next.offset - step.offset - lateness
    playback.next = (next, timeline.elapsed + delay)
    // Only the next point is on the timeline, so a route of any length is one pending event.
    playback.nextPoint = dispatcher.after(
      delay, label: "next point of the route", at: playback.site,
      options: .finite
    ) { [weak self] in self?.take(next) }
  }
}
