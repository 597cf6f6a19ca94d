import Foundation

/// An angle kept as its sine and cosine, which stay precise where the angle itself would not.
struct Angle {
  var sin: Double
  var cos: Double

  init(sin: Double, cos: Double) {
    self.sin = sin
    self.cos = cos
  }

  init(radians: Double) {
    self.init(sin: Foundation.sin(radians), cos: Foundation.cos(radians))
  }

  init(degrees: Double) {
    self.init(radians: degrees * .pi / 180)
  }

  /// The direction of a vector, or zero if it has none.
  init(y: Double, x: Double) {
    let length = (x * x + y * y).squareRoot()
    self = length == 0 ? Angle(sin: 0, cos: 1) : Angle(sin: y / length, cos: x / length)
  }

  var radians: Double { atan2(sin, cos) }
  var degrees: Double { radians * 180 / .pi }

  /// The angle as a compass direction: at least 0 and less than 360 degrees.
  var bearing: Double { (degrees + 360).truncatingRemainder(dividingBy: 360) }

  static func + (left: Angle, right: Angle) -> Angle {
    Angle(
      sin: left.sin * right.cos + left.cos * right.sin,
      cos: left.cos * right.cos - left.sin * right.sin)
  }

  static func - (left: Angle, right: Angle) -> Angle {
    left + Angle(sin: -right.sin, cos: right.cos)
  }
}
