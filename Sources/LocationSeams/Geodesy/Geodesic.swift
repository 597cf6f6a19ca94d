import Foundation

/// The straightest line that leaves a point in a given direction: the direct problem of geodesy.
package struct Geodesic {
  private let origin: Coordinate
  private let alpha0: Angle
  private let sigma1: Angle

  package init(from origin: Coordinate, bearing: Double) {
    self.origin = origin
    let beta = Ellipsoid.reducedLatitude(origin.isValid ? origin.latitude : .nan)
    let alpha = Angle(degrees: bearing)
    // Clairaut's relation: sin α cos β is the same all along the line.
    alpha0 = Angle(sin: alpha.sin * beta.cos, cos: hypot(alpha.cos, alpha.sin * beta.sin))
    sigma1 = Angle(y: beta.sin, x: alpha.cos * beta.cos)
  }

  /// Returns the point that lies this many metres along the line.
  package func point(at distance: Double) -> Coordinate {
    let kSquared = Ellipsoid.secondEccentricitySquared * alpha0.cos * alpha0.cos
    var arc = distance / Ellipsoid.polarRadius
    var sigma2 = sigma1
    var lag = 0.0
    // Newton's method. The first guess is within 0.4%, and each step squares the error.
    for _ in 0..<5 {
      sigma2 = sigma1 + Angle(radians: arc)
      let measured = Ellipsoid.measure(from: sigma1, to: sigma2, arc: arc, sinAlpha0: alpha0.sin)
      lag = measured.longitudeLag
      if abs(measured.metres - distance) < 1e-8 { break }
      let slope = Ellipsoid.polarRadius * (1 + kSquared * sigma2.sin * sigma2.sin).squareRoot()
      arc -= (measured.metres - distance) / slope
    }
    let beta = Angle(sin: alpha0.cos * sigma2.sin, cos: hypot(alpha0.sin * sigma2.sin, sigma2.cos))
    let omega =
      Angle(y: alpha0.sin * sigma2.sin, x: sigma2.cos)
      - Angle(y: alpha0.sin * sigma1.sin, x: sigma1.cos)
    let longitude = origin.longitude + (omega.radians - lag) * 180 / .pi
    return Coordinate(
      latitude: Angle(sin: beta.sin, cos: (1 - Ellipsoid.flattening) * beta.cos).degrees,
      longitude: longitude.remainder(dividingBy: 360))
  }
}
