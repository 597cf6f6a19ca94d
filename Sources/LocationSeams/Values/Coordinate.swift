/// A point on the WGS 84 ellipsoid.
public struct Coordinate: Hashable, Codable, Sendable {
  /// Degrees north of the equator, from -90 to 90.
  public var latitude: Double

  /// Degrees east of the prime meridian, from -180 to 180.
  public var longitude: Double

  /// Creates a coordinate, which need not be valid.
  public init(latitude: Double, longitude: Double) {
    self.latitude = latitude
    self.longitude = longitude
  }

  /// Whether the latitude and the longitude are both in range.
  public var isValid: Bool { abs(latitude) <= 90 && abs(longitude) <= 180 }

  /// Returns the length in metres of the shortest path to another coordinate.
  ///
  /// The result is NaN if either coordinate is not valid.
  public func distance(to other: Coordinate) -> Double {
    ShortestPath(from: self, to: other).distance
  }

  /// Returns the direction in which the shortest path to another coordinate starts.
  ///
  /// The result is in degrees clockwise from true north, at least 0 and less than 360. It is NaN
  /// if either coordinate is not valid.
  public func bearing(to other: Coordinate) -> Double {
    ShortestPath(from: self, to: other).bearing
  }

  /// Returns the coordinate reached by going straight ahead from this one.
  ///
  /// The result is not valid if this coordinate is not, or if an argument is not finite.
  ///
  /// - Parameters:
  ///   - distance: How far to go, in metres. A negative distance goes backwards.
  ///   - bearing: The direction to start in, in degrees clockwise from true north.
  public func destination(distance: Double, bearing: Double) -> Coordinate {
    Geodesic(from: self, bearing: bearing).point(at: distance)
  }
}

extension Coordinate: CustomStringConvertible {
  /// The latitude and the longitude, rounded to six decimals (about 10 cm).
  public var description: String {
    "\((latitude * 1e6).rounded() / 1e6 + 0), \((longitude * 1e6).rounded() / 1e6 + 0)"
  }
}
