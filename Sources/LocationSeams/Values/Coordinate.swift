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
  public var isValid: Bool { latitude.magnitude <= 90 && longitude.magnitude <= 180 }

  /// Returns the length in metres of the shortest path to another coordinate.
  ///
  /// The result is NaN if either coordinate is not valid.
  public func distance(to other: Coordinate) -> Double {
    ShortestPath(from: self, to: other).distance
  }

  /// Returns the same as `distance(to:)`, under the name that `CLLocation` has for it.
  @_disfavoredOverload
  public func distance(from other: Coordinate) -> Double { distance(to: other) }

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
    guard isValid else { return "\(latitude), \(longitude)" }
    // By hand, because `Double` prints small numbers with exponents, and a transcript has many.
    return String(unsafeUninitializedCapacity: 24) { text in
      var count = 0
      func append(_ character: UInt8) {
        text[count] = character
        count += 1
      }
      func append(degrees: Double) {
        let millionths = Int((degrees * 1e6).rounded())
        if millionths < 0 { append(UInt8(ascii: "-")) }
        var (rest, place) = (abs(millionths), 1_000_000)
        while place * 10 <= rest { place *= 10 }
        while place >= 100_000 || rest > 0 {
          if place == 100_000 { append(UInt8(ascii: ".")) }
          append(UInt8(ascii: "0") + UInt8(rest / place))
          (rest, place) = (rest % place, place / 10)
        }
      }
      append(degrees: latitude)
      append(UInt8(ascii: ","))
      append(UInt8(ascii: " "))
      append(degrees: longitude)
      return count
    }
  }
}
