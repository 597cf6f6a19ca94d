import CUnderstudySimulation
import Foundation

/// One run of the app on a device. It has what ends with the process, and tells the app of changes.
///
/// Sendable because `world` is set only once, and weak reads are atomic.
final class Launch: @unchecked Sendable {
  private struct State {
    /// What the app has set as `NSTimeZone.default`.
    var defaultZone: TimeZone?
    var isSuspended = false
    /// Whether the app has been given a value that should follow the device, and cannot.
    var hasStaleValues = false
  }

  let device: Simulation.Device
  let timeline: Timeline
  private weak var world: World?
  private let takesDate: Bool
  private let state = Locked(State())

  /// That of the caller's simulation. A static's initializer that asks for it belongs to that.
  static func current(taking kind: Int = US_TOOK_OBJECT) -> Launch? {
    us_take(UInt32(kind))
    return World.current?.launch
  }

  /// - Parameters:
  ///   - device: What it runs on.
  ///   - world: Its simulation.
  ///   - takesDate: Whether it starts at the device's date.
  init(on device: Simulation.Device, in world: World, takesDate: Bool) {
    (self.device, self.world, timeline, self.takesDate) = (device, world, world.timeline, takesDate)
  }

  func begin() {
    // An earlier launch may have ended while this one waited in line.
    if takesDate, timeline.wallClock.now != device.date { timeline.setDate(device.date) }
    if let running = device.launch, !running.timeline.hasEnded {
      timeline.reporter.fail(
        """
        The app is already running on this device, in the simulation at \(running.timeline.reporter.site).

        Start the next launch after that one has returned, or give it a device of its own.
        """)
    } else {
      device.launch = self
    }
    #if !REACHES_LIBRARIES
      _ = timeline.participant { FileDateSweep(device.folders, on: timeline) }
    #endif
  }

  func end() {
    guard device.launch === self else { return }
    (device.date, device.launch) = (timeline.wallClock.now, nil)
  }

  // MARK: Zone and locale

  var settings: RegionalSettings {
    let settings = device.settings
    guard let zone = state.withLock({ $0.defaultZone }) else { return settings }
    return .with(timeZone: settings.timeZone, defaultZone: zone, locale: settings.locale)
  }

  func setDefaultZone(_ zone: TimeZone?) {
    let fixed = zone.flatMap { TimeZone(identifier: $0.identifier) }
    state.withLock { $0.defaultZone = fixed }
  }

  /// The app sets the variable `TZ`, or removes it.
  func setZone(named name: String?) {
    let name = String(name?.drop { $0 == ":" } ?? "")
    guard let zone = name.isEmpty ? .gmt : TimeZone(identifier: name) else {
      return timeline.fail(
        """
        TZ was set to \(name.debugDescription), which is not the name of a time zone.

        Use a name such as "Asia/Tokyo", or set Simulation.device.timeZone.
        """, calledFrom: .empty)
    }
    device.timeZone = zone
  }

  func didGiveValueThatCannotFollow() { state.withLock { $0.hasStaleValues = true } }

  func settingsDidChange(from old: RegionalSettings, to new: RegionalSettings) {
    guard old !== new else { return }
    if state.value.hasStaleValues {
      timeline.fail(
        """
        The device's zone or locale was changed after the app had read an autoupdatingCurrent value, \
        which cannot follow it on this system.

        Set them before the app runs, or test on iOS 18, macOS 15 or later.
        """, calledFrom: .empty)
    }
    let isZone = old.timeZone != new.timeZone
    MockContext(kind: .clock, of: timeline).note(
      isZone ? "time zone is \(new.timeZone.identifier)" : "locale is \(new.locale.identifier)")
    timeline.participant(SystemNotifications.self)?.didChange(
      isZone ? .NSSystemTimeZoneDidChange : NSLocale.currentLocaleDidChangeNotification)
  }

  // MARK: Files

  func path(of folder: DeviceFolders.Folder) -> String {
    device.folders.path(of: folder) { problem in
      timeline.fail(
        """
        The device's folders could not be made: \(problem).

        Make room in the machine's temporary folder, or name another in TMPDIR.
        """, calledFrom: .empty)
    }
  }

  func url(of folder: DeviceFolders.Folder) -> URL {
    URL(fileURLWithPath: path(of: folder), isDirectory: true)
  }

  /// The folder of the caller's device that a search finds, if it finds one.
  static func url(
    for directory: FileManager.SearchPathDirectory, in domains: FileManager.SearchPathDomainMask
  ) -> URL? {
    DeviceFolders.Folder(directory, in: domains).flatMap { current()?.url(of: $0) }
  }

  // MARK: Notifications

  /// Call it once the app may be observing any of the system's notifications.
  func startNotifications() {
    guard timeline.participant(SystemNotifications.self) == nil, !timeline.hasEnded else { return }
    timeline.participant { SystemNotifications(self) }.watchForMidnight()
  }

  /// Posts on the main thread, to the default center if the app has asked for that.
  func post(_ names: [Notification.Name], waits: Bool) {
    guard let world, let center = world.objectsIfAny?.centerIfAny else { return }
    let post: () -> Void = { for name in names { center.post(name: name, object: nil) } }
    guard waits else {
      world.queues.submit(to: nil, post)
      return
    }
    guard !MainThread.isCurrent else { return post() }
    let done = DispatchSemaphore(value: 0)
    let finish: () -> Void = { done.signal() }
    world.queues.submit(to: nil, ifDropped: finish) {
      post()
      finish()
    }
    done.wait()
  }

  // MARK: Suspension

  func suspend(
    for duration: Duration, at site: CallSite, isolation: isolated (any Actor)? = #isolation
  ) async {
    let context = MockContext(kind: .clock, of: timeline)
    guard context.accepts(duration, as: "duration of the suspension", at: site) else { return }
    guard timeline.elapsed + duration <= .never else {
      return context.fail("Cannot suspend the app so long: a timeline lasts 200 years.", at: site)
    }
    guard !state.replace(\.isSuspended, with: true) else {
      return context.fail(
        "The app is already being suspended. Await the first suspend(for:) before the next.",
        at: site)
    }
    defer { state.withLock { $0.isSuspended = false } }
    func settle() async {
      _ = isolation  // Capturing it keeps the function on the caller's actor.
      await timeline.settle(fileID: site.fileID, filePath: site.filePath, line: site.line)
    }

    await settle()
    post(SystemNotifications.leavingForeground, waits: true)
    AppLifeCycle.announce(.enterBackground, on: timeline)
    // The system gives an app a moment for the work that these set off.
    await settle()
    context.note("app is suspended for \(duration.readable)")
    timeline.agenda.skip(duration)
    context.note("app is resumed")
    AppLifeCycle.announce(.resume, on: timeline)
    AppLifeCycle.announce(.enterForeground, on: timeline)
    post(SystemNotifications.enteringForeground, waits: true)
    await settle()
  }
}
