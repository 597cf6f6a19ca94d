import CUnderstudySimulation
import Foundation

/// Connects the C code to the device of the simulation that each call is for.
enum DeviceCallbacks {
  /// The names of zones and locales, of which there are few. C's callers may keep them for good.
  private static let names = Locked<[String: UnsafeMutablePointer<CChar>]>([:])

  static func install() {
    var callbacks = us_device_callbacks()
    addSettings(to: &callbacks)
    addFiles(to: &callbacks)
    callbacks.wait_until_date = { obstacle, key, timeout, attempt in
      Carrier.onThisThread?.world?.wait(
        on: obstacle, key: key, timeout: VirtualClock.delay(nanoseconds: timeout), followsDate: true
      ) { us_test_block(attempt) } ?? .left
    }
    us_set_up_device(callbacks)
  }

  /// The C code decides what a static's initializer takes.
  private static var settings: RegionalSettings { .current(taking: 0) ?? .initial }

  private static func addSettings(to callbacks: inout us_device_callbacks) {
    callbacks.zone_name = { isDefault in
      let settings = DeviceCallbacks.settings
      return DeviceCallbacks.lasting(
        (isDefault ? settings.defaultZone : settings.timeZone).identifier)
    }
    callbacks.locale_name = { DeviceCallbacks.lasting(DeviceCallbacks.settings.locale.identifier) }
    callbacks.zone_at = { seconds in
      let (zone, date) = (
        DeviceCallbacks.settings.timeZone, Date(timeIntervalSince1970: Double(seconds))
      )
      return us_zone_state(
        seconds_from_gmt: zone.secondsFromGMT(for: date),
        is_daylight_time: zone.isDaylightSavingTime(for: date),
        abbreviation: DeviceCallbacks.lasting(zone.abbreviation(for: date) ?? zone.identifier))
    }
    callbacks.set_zone = { Launch.current()?.setZone(named: $0.map(String.init(cString:))) }
  }

  private static func addFiles(to callbacks: inout us_device_callbacks) {
    callbacks.folder = { isTemporary in
      guard let launch = World.current?.launch else { return nil }
      return launch.device.folders.lastingCopy(
        of: launch.path(of: isTemporary ? .temporary : .home))
    }
    callbacks.did_write = { file in
      guard let world = World.current else { return false }
      return world.launch.device.folders.didWrite(file, at: world.clock.reading(isWallClock: true))
    }
    callbacks.did_remove = { World.current?.launchIfAny?.device.folders.didRemove($0) }
    callbacks.get_creation_date = { file, result in
      World.current?.launchIfAny?.device.folders.creationDate(of: file).map { result?.pointee = $0 }
        != nil
    }
  }

  private static func lasting(_ name: String) -> UnsafePointer<CChar>? {
    names.withLock { names in
      if names[name] == nil { names[name] = strdup(name) }
      return UnsafePointer(names[name])
    }
  }
}
