import CUnderstudySimulation
import Foundation

/// Makes the `autoupdatingCurrent` values, which show the settings of whichever simulation uses them.
///
/// Foundation's own read a cache of the whole process, which cannot be replaced. These pass each call on
/// to the device's value, and outside any simulation to Foundation's. `forwarding.c` says how.
enum Autoupdating {
  enum Kind: Int32 { case timeZone, locale, calendar }

  /// Before these versions Apple's three types were not an object with a table of methods.
  private static var isLayoutKnown: Bool {
    if #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *) { true } else { false }
  }

  /// Whether the caller, which is in no simulation, makes a static that one may use later.
  ///
  /// On Apple's platforms no test that is not simulated depends on this private detail.
  static var isForStatic: Bool {
    #if canImport(Darwin)
      false
    #else
      us_is_in_initializer() && us_this_thread().pointee.outside == 0
    #endif
  }

  /// Nil if this Foundation lays its values out in another way.
  static func following<Value: Hashable>(_ original: Value, unlike fixed: Value, as kind: Kind)
    -> Value?
  {
    guard isLayoutKnown, MemoryLayout<Value>.size == MemoryLayout<us_existential>.size else {
      return nil
    }
    var words = unsafeBitCast(original, to: us_existential.self)
    words.table = us_forwarding_table(words, kind.rawValue) { Autoupdating.target(of: $0) }
    guard words.table != nil else { return nil }
    let value = unsafeBitCast(words, to: Value.self)
    // An autoupdating value equals only its like, and keeps its hash. The methods for that stay as they are.
    us_pin_forwarded_calls(true)
    defer { us_pin_forwarded_calls(false) }
    return value != fixed && value.hashValue == original.hashValue ? value : nil
  }

  /// What the caller gets for `autoupdatingCurrent`, or nil if that is Foundation's own.
  static func value<Value>(
    _ following: @autoclosure () -> Value?, orFixed fixed: (RegionalSettings) -> Value
  ) -> Value? {
    #if canImport(Darwin)
      let launch = Launch.current()
    #else
      let launch = Launch.current(taking: 0)
    #endif
    guard let launch else { return isForStatic ? following() : nil }
    if let value = following() { return value }
    launch.didGiveValueThatCannotFollow()
    return fixed(launch.settings)
  }

  private static func target(of kind: Int32) -> us_existential {
    guard let settings = RegionalSettings.current() else { return us_existential() }
    switch Kind(rawValue: kind) {
    case .timeZone: return unsafeBitCast(settings.timeZone, to: us_existential.self)
    case .locale: return unsafeBitCast(settings.locale, to: us_existential.self)
    case .calendar, nil: return unsafeBitCast(settings.calendar, to: us_existential.self)
    }
  }
}
