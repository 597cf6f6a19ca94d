import Foundation

/// The direction in which the device points.
public struct Heading: Hashable, Sendable {
  /// Degrees clockwise from magnetic north.
  public var magneticHeading: Double

  /// Degrees clockwise from true north, or a negative number if that is unknown.
  public var trueHeading: Double

  /// The largest expected error in degrees. If it is negative, the heading is not valid.
  public var headingAccuracy: Double

  /// The raw magnetic field along the device's three axes, in microteslas.
  public var magneticField: SIMD3<Double>

  /// When the heading was measured.
  public var timestamp: Date

  var systemObject = SystemObject(nil)

  /// Creates a heading.
  public init(
    magneticHeading: Double, trueHeading: Double = -1, headingAccuracy: Double = 0,
    magneticField: SIMD3<Double> = .zero, timestamp: Date = Date()
  ) {
    self.magneticHeading = magneticHeading
    self.trueHeading = trueHeading
    self.headingAccuracy = headingAccuracy
    self.magneticField = magneticField
    self.timestamp = timestamp
  }
}
