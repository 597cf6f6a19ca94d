extension Location {
  /// What keeps the device from being here, if anything. A fix marked as invalid may be anywhere.
  var problem: String? {
    coordinate.isValid || horizontalAccuracy < 0 ? nil : Coordinate.advice(on: coordinate)
  }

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
