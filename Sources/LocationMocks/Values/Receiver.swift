import Foundation

/// Where the device is, and how well it can tell.
struct Receiver {
  var position: Location?
  /// Whether `position` came from a route, so that each measurement gets the present time.
  var isOnRoute = false
  var handler: (@Sendable () throws -> Location)?
  var hasSignal = true
  var lossProbability = 0.0
  var timeToFix: ClosedRange<Duration> = .zero ... .zero
  var hold: AnswerHold?
  var requestTimeout = Duration.zero
  var noise: (metres: Double, generator: SeededGenerator)?
  /// An old fix that comes first, until a new one has been measured.
  var cachedFix: Location?
  var deliveredFix: Location?

  /// Returns the fix that the device makes of a true location.
  mutating func measure(_ location: Location, at date: Date) -> Location {
    var fix = location
    fix.stamp(at: date)
    if var noise, fix.horizontalAccuracy >= 0 {
      // The square root spreads the fixes evenly over the disc.
      let distance = noise.metres * noise.generator.nextFraction().squareRoot()
      fix.coordinate = fix.coordinate.destination(
        distance: distance, bearing: 360 * noise.generator.nextFraction())
      fix.horizontalAccuracy = max(fix.horizontalAccuracy, noise.metres)
      self.noise = noise
    }
    return fix
  }
}

extension Location {
  /// Returns the fix that an app with this authorization sees.
  ///
  /// Reduced accuracy snaps to a grid of 0.05°, so the true place is within the 5 km that it states.
  func limited(to accuracy: AccuracyAuthorization) -> Location {
    guard accuracy == .reducedAccuracy, horizontalAccuracy >= 0 else { return self }
    return Location(
      latitude: (coordinate.latitude * 20).rounded() / 20,
      longitude: (coordinate.longitude * 20).rounded() / 20,
      horizontalAccuracy: max(horizontalAccuracy, 5000), timestamp: timestamp)
  }
}
