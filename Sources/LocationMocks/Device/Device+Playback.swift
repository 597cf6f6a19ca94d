import Foundation

/// A route that the device is following.
final class Playback {
  var cursor: RouteCursor
  let site: CallSite
  let start: Date
  var nextPoint: Delay?

  init(_ cursor: RouteCursor, site: CallSite, start: Date) {
    self.cursor = cursor
    self.site = site
    self.start = start
  }
}

extension Device {
  /// Ends the route, if there is one, and leaves the device standing.
  func endRoute() {
    guard playback != nil else { return }
    playback = nil
    receiver.position?.speed = 0
    receiver.position?.speedAccuracy = 0
  }

  func startRoute(_ cursor: RouteCursor, at site: CallSite) {
    playback = Playback(cursor, site: site, start: now)
    takeNextStep()
  }

  func takeNextStep() {
    if let step = playback?.cursor.next() { take(step) } else { endRoute() }
  }

  private func take(_ step: RouteCursor.Step) {
    guard let playback else { return }
    let start = step.isContinuous ? receiver.position?.coordinate : nil
    (receiver.position, receiver.isOnRoute) = (step.location, true)
    let date = context.timeline == nil ? playback.start + step.offset.timeInterval : nil
    if let date { clockLead = max(clockLead, date.timeIntervalSince(context.now)) }
    if step.isFix { offerCurrentFix(at: date) }
    updateGeofences(travellingFrom: start)

    guard context.timeline != nil else { return }
    guard let next = playback.cursor.next() else { return endRoute() }
    // Only the next point is on the timeline, so a route of any length is one pending event.
    playback.nextPoint = after(
      next.offset - step.offset, label: "next point of the route", at: playback.site,
      options: .finite
    ) { $0.take(next) }
  }
}
