/// What the user is doing while the app follows them. The raw values are those of `CLActivityType`.
public enum LocationActivity: Int, Sendable {
  /// Anything that the other cases do not cover.
  case other = 1
  /// Driving on roads.
  case automotiveNavigation
  /// A workout.
  case fitness
  /// Travel that need not follow roads.
  case otherNavigation
  /// Flying.
  case airborne
}
