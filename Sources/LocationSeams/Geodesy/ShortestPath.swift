import Foundation

/// The shortest path between two points: the inverse problem of geodesy.
package struct ShortestPath {
  /// The length in metres.
  package let distance: Double
  private let departure: Angle

  /// The direction at the start, in degrees clockwise from north.
  package var bearing: Double { departure.bearing }

  package init(from start: Coordinate, to end: Coordinate) {
    guard start.isValid, end.isValid else {
      (distance, departure) = (.nan, Angle(radians: .nan))
      return
    }
    // The series would leave a rounding error.
    guard start != end else {
      (distance, departure) = (0, Angle(radians: 0))
      return
    }
    let beta1 = Ellipsoid.reducedLatitude(start.latitude)
    let beta2 = Ellipsoid.reducedLatitude(end.latitude)
    let lambda = (end.longitude - start.longitude).remainder(dividingBy: 360) * .pi / 180
    (distance, departure) =
      Self.iterateLongitude(beta1, beta2, lambda) ?? Self.searchBearing(beta1, beta2, lambda)
  }

  /// Solves the triangle on the sphere, corrects ω by the lag, and repeats.
  ///
  /// Each round gains two digits, except near the antipode, where this returns nil.
  private static func iterateLongitude(
    _ beta1: Angle, _ beta2: Angle, _ lambda: Double
  ) -> (Double, Angle)? {
    // On a short line dλ/dω is √(1 - e² cos²β), which makes the first round the last.
    var lag =
      lambda / (1 - Ellipsoid.eccentricitySquared * beta1.cos * beta2.cos).squareRoot() - lambda
    for _ in 0..<20 {
      let omega = Angle(radians: lambda + lag)
      let east = beta2.cos * omega.sin
      let north = beta1.cos * beta2.sin - beta1.sin * beta2.cos * omega.cos
      let sigma12 = Angle(
        sin: (east * east + north * north).squareRoot(),
        cos: beta1.sin * beta2.sin + beta1.cos * beta2.cos * omega.cos)
      if sigma12.cos < -0.99 { break }
      let alpha1 = Angle(y: east, x: north)
      let sigma1 = Angle(y: beta1.sin, x: alpha1.cos * beta1.cos)
      let measured = Ellipsoid.measure(
        from: sigma1, to: sigma1 + sigma12, arc: sigma12.radians,
        sinAlpha0: alpha1.sin * beta1.cos)
      if abs(measured.longitudeLag - lag) < 1e-15 { return (measured.metres, alpha1) }
      lag = measured.longitudeLag
    }
    return nil
  }

  /// Mirrors the problem into the arrangement that `bisect` needs, and its answer back.
  private static func searchBearing(
    _ beta1: Angle, _ beta2: Angle, _ lambda: Double
  ) -> (Double, Angle) {
    let isReversed = abs(beta1.radians) < abs(beta2.radians)
    let (first, second) = isReversed ? (beta2, beta1) : (beta1, beta2)
    let northward: Double = first.sin >= 0 ? -1 : 1
    let path = bisect(
      Angle(sin: -abs(first.sin), cos: first.cos),
      Angle(sin: second.sin * northward, cos: second.cos), abs(lambda))
    let alpha = isReversed ? Angle(sin: path.arrival.sin, cos: -path.arrival.cos) : path.departure
    return (
      path.metres, Angle(sin: lambda < 0 ? -alpha.sin : alpha.sin, cos: alpha.cos * northward)
    )
  }

  private struct Trial {
    var metres: Double
    var longitude: Double
    var departure: Angle
    var arrival: Angle
  }

  /// Finds the bearing that meets the second latitude at the right longitude.
  ///
  /// With β₁ ≤ 0 and |β₂| ≤ |β₁|, that longitude grows from 0 to π as the bearing does.
  private static func bisect(_ beta1: Angle, _ beta2: Angle, _ lambda: Double) -> Trial {
    if beta1.sin == 0, lambda <= (1 - Ellipsoid.flattening) * .pi {
      let east = Angle(sin: 1, cos: 0)
      return Trial(
        metres: Ellipsoid.equatorialRadius * lambda, longitude: lambda, departure: east,
        arrival: east)
    }
    // The unknown is the angle south of east: near the equator it is tiny and every bit counts.
    var (low, high) = (-Double.pi / 2, Double.pi / 2)
    var middle = high
    var trial: Trial
    var rounds = 0
    repeat {
      trial = follow(beta1, beta2, Angle(sin: cos(middle), cos: -sin(middle)))
      if trial.longitude < lambda { low = middle } else { high = middle }
      middle = (low + high) / 2
      rounds += 1
    } while low < middle && middle < high && rounds < 200
    return trial
  }

  /// Follows a bearing until it crosses the second latitude northwards.
  private static func follow(_ beta1: Angle, _ beta2: Angle, _ alpha1: Angle) -> Trial {
    let sinAlpha0 = alpha1.sin * beta1.cos
    let north1 = alpha1.cos * beta1.cos
    // cos²β₂ - cos²β₁, from whichever function is the more precise at this latitude.
    let gap =
      beta1.cos < -beta1.sin
      ? (beta2.cos - beta1.cos) * (beta2.cos + beta1.cos)
      : (beta1.sin - beta2.sin) * (beta1.sin + beta2.sin)
    let north2 = max(0, north1 * north1 + gap).squareRoot()
    let measured = Ellipsoid.measure(
      from: Angle(y: beta1.sin, x: north1), to: Angle(y: beta2.sin, x: north2),
      arc: atan2(beta2.sin, north2) - atan2(beta1.sin, north1), sinAlpha0: sinAlpha0)
    let omega = atan2(sinAlpha0 * beta2.sin, north2) - atan2(sinAlpha0 * beta1.sin, north1)
    return Trial(
      metres: measured.metres, longitude: omega - measured.longitudeLag, departure: alpha1,
      arrival: Angle(y: sinAlpha0, x: north2))
  }
}
