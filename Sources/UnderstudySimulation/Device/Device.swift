import Foundation
import Testing

extension Simulation {
  /// The device of the simulation that the caller is in. Outside one, this fails the test.
  public static var device: Device {
    if let launch = Launch.current() { return launch.device }
    let site =
      Test.current.map { CallSite($0.sourceLocation) } ?? CallSite(#fileID, #filePath, #line)
    FailureReporter("Simulation", at: site).fail(
      """
      Simulation.device was used outside a simulation.

      Add the trait .simulated to the test, or make a Simulation.Device() and pass it to Simulation.run(on:).
      """)
    return Device()
  }

  /// The device that a simulated app runs on: its time zone, locale, files, defaults, cookies and cache.
  ///
  /// Each simulation has a new one, unless it is given one by `Simulation.run(on:)`. That is then one
  /// launch of the app, and the device keeps all of this, and the date, for the next. Its folders are
  /// removed when it is released.
  public final class Device: Sendable {
    /// Sendable because weak reads are atomic.
    private struct State: @unchecked Sendable {
      var settings: RegionalSettings?
      var date = Timeline.defaultStart
      weak var launch: Launch?
    }

    let storage = DeviceStorage()
    let folders = DeviceFolders()
    private let state = Locked(State())

    /// Makes a device in UTC and `en_US`, on which the app has never run.
    public init() {}

    /// The time zone. A change posts `NSSystemTimeZoneDidChange` on the main thread before it returns.
    public var timeZone: TimeZone {
      get { settings.timeZone }
      set { change(to: .with(timeZone: newValue, locale: locale)) }
    }

    /// The locale, which also decides the calendar. A change posts
    /// `NSLocale.currentLocaleDidChangeNotification` on the main thread before it returns.
    public var locale: Locale {
      get { settings.locale }
      set { change(to: .with(timeZone: timeZone, locale: newValue)) }
    }

    /// Sends the app to the background, lets `duration` pass while none of its work runs, and brings it back.
    ///
    /// UIKit's four notifications are posted by name, and the location mocks are told. Requests in flight
    /// and open sockets lose their connections. When this returns, each overdue timer has fired once.
    public func suspend(
      for duration: Duration, isolation: isolated (any Actor)? = #isolation,
      fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
    ) async {
      let site = CallSite(fileID, filePath, line)
      guard let launch = Launch.current(), launch.device === self else {
        return FailureReporter("Simulation", at: site).fail(
          """
          suspend(for:) was called outside a simulation that runs on this device.

          Call it inside Simulation.run(on:). To let time pass between two launches, give the second a start date.
          """)
      }
      await launch.suspend(for: duration, at: site)
    }

    /// Setting it tells nobody.
    var settings: RegionalSettings {
      get { state.withLock { $0.settings } ?? .initial }
      set { state.withLock { $0.settings = newValue } }
    }

    /// When the last launch ended.
    var date: Date {
      get { state.withLock { $0.date } }
      set { state.withLock { $0.date = newValue } }
    }

    /// The launch that is running.
    var launch: Launch? {
      get { state.withLock { $0.launch } }
      set { state.withLock { $0.launch = newValue } }
    }

    private func change(to new: RegionalSettings) {
      let old = settings
      settings = new
      launch?.settingsDidChange(from: old, to: new)
    }
  }
}
