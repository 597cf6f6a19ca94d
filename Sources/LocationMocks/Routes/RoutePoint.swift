import Foundation

/// A point as its source gives it, before times, speeds and courses are filled in.
struct RoutePoint {
  /// The accuracy in metres of a point that states none, which is typical of GPS in the open.
  static let typicalAccuracy = 5.0

  var coordinate: Coordinate
  /// Whether a gap lies before this point, which the device does not travel along.
  var startsSegment = false
  // NaN stands for a missing value. With a million points, optionals would double the memory.
  var secondsSince1970 = Double.nan
  var altitude = Double.nan
  var speed = Double.nan
  var course = Double.nan
  var horizontalAccuracy = typicalAccuracy
  var verticalAccuracy = typicalAccuracy
}
