/// A geofence: a circle whose boundary the system watches.
public struct CircularRegion: Hashable, Codable, Sendable {
  /// The middle of the circle.
  public var center: Coordinate

  /// The radius in metres.
  public var radius: Double

  /// The region's name. Monitoring another region with the same identifier replaces this one.
  public var identifier: String

  /// Whether the delegate is told when the device enters.
  public var notifyOnEntry: Bool

  /// Whether the delegate is told when the device leaves.
  public var notifyOnExit: Bool

  /// Creates a region.
  public init(
    center: Coordinate, radius: Double, identifier: String, notifyOnEntry: Bool = true,
    notifyOnExit: Bool = true
  ) {
    self.center = center
    self.radius = radius
    self.identifier = identifier
    self.notifyOnEntry = notifyOnEntry
    self.notifyOnExit = notifyOnExit
  }

  /// Returns whether a coordinate lies inside the circle or on it.
  public func contains(_ coordinate: Coordinate) -> Bool {
    center.distance(to: coordinate) <= radius
  }
}

/// Where the device is in relation to a region. The raw values are those of `CLRegionState`.
public enum RegionState: Int, Sendable {
  /// The system cannot tell.
  case unknown
  /// The device is in the region.
  case inside
  /// The device is not in the region.
  case outside
}
