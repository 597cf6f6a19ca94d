/// What the user lets the app do. The raw values are those of `CLAuthorizationStatus`.
public enum LocationAuthorization: Int32, Sendable {
  /// The user has not been asked, or an "Allow Once" has run out.
  case notDetermined
  /// Something that the user cannot change, such as parental controls, forbids it.
  case restricted
  /// The user said no, or location services are switched off.
  case denied
  /// The app may use the location at any time.
  case authorizedAlways
  /// The app may use the location while it is in use.
  case authorizedWhenInUse

  /// Whether the app may use the location, at least while it is in use.
  public var isAuthorized: Bool { self == .authorizedAlways || self == .authorizedWhenInUse }
}

/// The state of the Precise Location switch. The raw values are those of `CLAccuracyAuthorization`.
public enum AccuracyAuthorization: Int, Sendable {
  /// Fixes are as good as the device can make them.
  case fullAccuracy
  /// Fixes are good to a few kilometres, and regions are not monitored.
  case reducedAccuracy
}
