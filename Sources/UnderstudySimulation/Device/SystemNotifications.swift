import Foundation

/// Posts what Apple's systems post when the day, the clock, the zone or the locale changes.
///
/// Sendable because `launch` is set only once, and weak reads are atomic.
final class SystemNotifications: TimelineParticipant, @unchecked Sendable {
  // Foundation on Linux does not declare the first of these, and UIKit is not always there.

  static let clockDidChange = Notification.Name("NSSystemClockDidChangeNotification")
  static let leavingForeground = [
    Notification.Name("UIApplicationWillResignActiveNotification"),
    Notification.Name("UIApplicationDidEnterBackgroundNotification"),
  ]
  static let enteringForeground = [
    Notification.Name("UIApplicationWillEnterForegroundNotification"),
    Notification.Name("UIApplicationDidBecomeActiveNotification"),
  ]

  /// Those that this type posts.
  static let names: [Notification.Name] = [
    .NSCalendarDayChanged, clockDidChange, .NSSystemTimeZoneDidChange,
    NSLocale.currentLocaleDidChangeNotification,
  ]

  private weak var launch: Launch?
  /// The day that the app last heard of, counted on the device's own clock.
  private let today = Locked<Double?>(nil)

  init(_ launch: Launch) { self.launch = launch }

  var needsReconciling: Bool { false }

  func reconcile() {}

  func dateWasSet() { didChange(Self.clockDidChange) }

  /// A change of the clock or of the zone may change the day too.
  func didChange(_ name: Notification.Name) {
    launch?.post(watchForMidnight() ? [name, .NSCalendarDayChanged] : [name], waits: true)
  }

  /// Sets the event for the next midnight. Returns whether the day has changed since the last call.
  @discardableResult
  func watchForMidnight() -> Bool {
    guard let launch else { return false }
    let (now, zone) = (launch.timeline.wallClock.now, launch.device.timeZone)
    let shown = now.timeIntervalSinceReferenceDate + Double(zone.secondsFromGMT(for: now))
    // A date keeps about a microsecond, so midnight may be reached by that much too early.
    let day = ((shown + 1e-6) / 86_400).rounded(.down)
    // A change of clocks may move midnight, or leave it out, so it is a reason to look again.
    let midnight = now + ((day + 1) * 86_400 - shown)
    let next = min(midnight, zone.nextDaylightSavingTimeTransition(after: now + 1e-3) ?? midnight)
    let options: EventOptions = [.finite, .silent]
    let event = Event(.text("midnight"), kind: .clock, site: nil, options: options) { [weak self] in
      if self?.watchForMidnight() == true {
        self?.launch?.post([.NSCalendarDayChanged], waits: false)
      }
    }
    launch.timeline.agenda.setPassingEvent(event, at: next > now ? next : now + 1e18)
    return today.replace(with: day).map { $0 != day } ?? false
  }
}
