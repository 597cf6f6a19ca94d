import Foundation

/// A route that the device is following.
final class Playback {
  var cursor: RouteCursor
  let site: CallSite
  let start: Date
  var wait: Wait?

  init(_ cursor: RouteCursor, site: CallSite, start: Date) {
    self.cursor = cursor
    self.site = site
    self.start = start
  }
}

extension SharedDevice {
  func follow(_ cursor: RouteCursor, at site: CallSite) {
    weak var playback: Playback?
    change(.now) { device in
      device.playback = Playback(cursor, site: site, start: context.now)
      playback = device.playback
      device.takeNextStep()
    }
    guard context.timeline == nil else { return }
    // One step at a time, so that the app reacts to each fix before the next is measured.
    while playback != nil {
      change(.now) { if playback === $0.playback { $0.takeNextStep() } }
    }
  }
}

extension Device {
  fileprivate func takeNextStep() {
    if let step = playback?.cursor.next() { take(step) } else { playback = nil }
  }

  private func take(_ step: RouteCursor.Step) {
    guard let playback else { return }
    let start = step.isContinuous ? receiver.position?.coordinate : nil
    (receiver.position, receiver.isOnRoute) = (step.location, true)
    if step.isFix {
      offerCurrentFix(at: context.timeline == nil ? playback.start + step.offset.timeInterval : nil)
    }
    updateGeofences(travellingFrom: start)

    guard context.timeline != nil else { return }
    guard let next = playback.cursor.next() else {
      self.playback = nil
      return
    }
    // Only the next point is on the timeline, so a route of any length is one pending event.
    playback.wait = wait(
      next.offset - step.offset, label: "next point of the route", at: playback.site,
      options: .finite
    ) { $0.take(next) }
  }
}
