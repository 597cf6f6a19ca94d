/// Values for `desiredAccuracy`, which match Core Location's `kCLLocationAccuracy…` constants.
///
/// Any other number of metres works too.
public enum LocationAccuracy {
  /// The best accuracy, with the help of further sensors.
  public static let bestForNavigation: Double = -2
  /// The best accuracy that the device has.
  public static let best: Double = -1
  /// Within 10 m.
  public static let nearestTenMeters: Double = 10
  /// Within 100 m.
  public static let hundredMeters: Double = 100
  /// Within 1 km.
  public static let kilometer: Double = 1000
  /// Within 3 km.
  public static let threeKilometers: Double = 3000
}
