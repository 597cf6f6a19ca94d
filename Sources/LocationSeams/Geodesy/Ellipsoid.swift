import Foundation

/// WGS 84, and the two integrals that map a great circle of the auxiliary sphere onto it.
///
/// The method is Bessel's, in the notation of C. F. F. Karney, "Algorithms for geodesics",
/// Journal of Geodesy 87 (2013): β is the reduced latitude, α the bearing, α₀ the bearing at the
/// equator, and σ and ω the arc and the longitude on the sphere, measured from the equator.
enum Ellipsoid {
  static let equatorialRadius = 6_378_137.0
  static let flattening = 1 / 298.257223563
  static let polarRadius = equatorialRadius * (1 - flattening)
  static let eccentricitySquared = flattening * (2 - flattening)
  static let secondEccentricitySquared = eccentricitySquared / (1 - eccentricitySquared)

  // Both integrands are power series in x = k² sin²σ. As x < 0.007, eight terms exhaust a Double.
  private typealias Series = SIMD8<Double>

  /// The binomial series of √(1 + x).
  private static let lengthSeries: Series = {
    var series = Series(repeating: 1)
    for n in 1..<8 { series[n] = series[n - 1] * (1.5 - Double(n)) / Double(n) }
    return series
  }()

  /// The series of (2 - f) / (1 + (1 - f) √(1 + x)), by long division.
  private static let longitudeSeries: Series = {
    let divisor = lengthSeries * ((1 - flattening) / (2 - flattening))
    var series = Series(repeating: 1)
    for n in 1..<8 { series[n] = -(1...n).reduce(0) { $0 + divisor[$1] * series[n - $1] } }
    return series
  }()

  /// Returns the length of an arc, and by how many radians its longitude falls short of ω.
  static func measure(
    from start: Angle, to end: Angle, arc: Double, sinAlpha0: Double
  ) -> (metres: Double, longitudeLag: Double) {
    let kSquared = secondEccentricitySquared * (1 - sinAlpha0 * sinAlpha0)
    let (lengths, longitudes) = (lengthSeries, longitudeSeries)
    var (length, longitude) = (arc, arc)
    // Integration by parts gives ∫ sin²ⁿ from ∫ sin²ⁿ⁻² and sin²ⁿ⁻¹ cos at both ends.
    var integral = arc
    var (atStart, atEnd) = (start.sin * start.cos, end.sin * end.cos)
    var power = 1.0
    var n = 1
    while n < 8 {
      integral = (Double(2 * n - 1) * integral - (atEnd - atStart)) / Double(2 * n)
      power *= kSquared
      length += lengths[n] * power * integral
      longitude += longitudes[n] * power * integral
      atStart *= start.sin * start.sin
      atEnd *= end.sin * end.sin
      n += 1
    }
    return (polarRadius * length, flattening * sinAlpha0 * longitude)
  }

  /// Returns β for a latitude in degrees.
  static func reducedLatitude(_ latitude: Double) -> Angle {
    // Squares of smaller latitudes would underflow.
    let angle = Angle(degrees: abs(latitude) < 1e-20 ? 0 : latitude)
    return Angle(y: (1 - flattening) * angle.sin, x: angle.cos)
  }
}
