import Foundation

/// A fix: where the device was, when, and how well that is known.
///
/// As in Core Location, a negative accuracy, speed or course means that the value is unknown.
///
/// A location made without a timestamp means "now". A mock stamps it with the time at which it
/// measures it, and that stamp does not count in `==`, so a test can compare the fix that the app
/// received with the location that the test provided.
public struct Location: Hashable, Sendable {
  /// The position on the ground.
  public var coordinate: Coordinate

  /// Metres above sea level. It means nothing if `verticalAccuracy` is negative.
  public var altitude: Double

  /// The radius of uncertainty in metres. If it is negative, the coordinate is not valid.
  public var horizontalAccuracy: Double

  /// The uncertainty of the altitude, in metres.
  public var verticalAccuracy: Double

  /// Metres per second.
  public var speed: Double

  /// The uncertainty of the speed, in metres per second.
  public var speedAccuracy: Double

  /// The direction of travel, in degrees clockwise from true north.
  public var course: Double

  /// The uncertainty of the course, in degrees.
  public var courseAccuracy: Double

  /// Metres above the WGS 84 ellipsoid. It means nothing if `verticalAccuracy` is negative.
  public var ellipsoidalAltitude: Double = 0

  var systemObject = SystemObject(nil)

  /// The floor of the building, where 0 is the ground floor.
  public var floor: Int?

  private var time: FixTime

  /// Whether the system says that software made up this fix.
  public var isSimulatedBySoftware: Bool = false

  /// Whether the fix came from an accessory, such as a car.
  public var isProducedByAccessory: Bool = false

  /// When the fix was measured. A cached fix can be much older than its delivery.
  public var timestamp: Date {
    get { time.date }
    set { time = FixTime(date: newValue, isGiven: true) }
  }

  /// Creates a location at a coordinate.
  ///
  /// An `altitude` given without a `verticalAccuracy` counts as exact.
  public init(
    coordinate: Coordinate, altitude: Double? = nil, horizontalAccuracy: Double = 0,
    verticalAccuracy: Double? = nil, speed: Double = -1, speedAccuracy: Double = -1,
    course: Double = -1, courseAccuracy: Double = -1, timestamp: Date? = nil
  ) {
    self.coordinate = coordinate
    self.altitude = altitude ?? 0
    self.horizontalAccuracy = horizontalAccuracy
    self.verticalAccuracy = verticalAccuracy ?? (altitude == nil ? -1 : 0)
    self.speed = speed
    self.speedAccuracy = speedAccuracy
    self.course = course
    self.courseAccuracy = courseAccuracy
    time = FixTime(date: timestamp ?? Date(), isGiven: timestamp != nil)
  }

  /// Creates a location at a latitude and a longitude, in degrees.
  public init(
    latitude: Double, longitude: Double, altitude: Double? = nil, horizontalAccuracy: Double = 0,
    speed: Double = -1, course: Double = -1, timestamp: Date? = nil
  ) {
    self.init(
      coordinate: Coordinate(latitude: latitude, longitude: longitude), altitude: altitude,
      horizontalAccuracy: horizontalAccuracy, speed: speed, course: course, timestamp: timestamp)
  }

  /// Returns the distance in metres to another location, whatever their altitudes.
  public func distance(to other: Location) -> Double {
    coordinate.distance(to: other.coordinate)
  }

  /// Returns the same as `distance(to:)`, under the name that `CLLocation` has for it.
  @_disfavoredOverload
  public func distance(from other: Location) -> Double { distance(to: other) }

  /// Sets the time of a location that was made without one.
  package mutating func stamp(at date: Date) {
    if !time.isGiven { time.date = date }
  }
}

/// A timestamp that counts in equality only if it was given.
private struct FixTime: Hashable {
  var date: Date
  let isGiven: Bool

  private var given: Date? { isGiven ? date : nil }

  static func == (left: FixTime, right: FixTime) -> Bool { left.given == right.given }
  func hash(into hasher: inout Hasher) { hasher.combine(given) }
}

extension Location: CustomStringConvertible {
  /// The coordinate and its accuracy, such as "37.3293, -121.8893 ±5 m".
  public var description: String {
    guard horizontalAccuracy >= 0 else { return "\(coordinate) (invalid)" }
    guard let metres = Int(exactly: horizontalAccuracy.rounded()), metres > 0 else {
      return coordinate.description
    }
    return "\(coordinate) ±\(metres) m"
  }
}
