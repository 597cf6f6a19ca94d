extension Coordinate {
  /// Says what is wrong with a coordinate that is not valid.
  static func advice(on coordinate: Coordinate) -> String {
    let (latitude, longitude) = (coordinate.latitude, coordinate.longitude)
    if abs(latitude) <= 90 { return "The longitude \(longitude) is not between -180 and 180." }
    let looksSwapped = Coordinate(latitude: longitude, longitude: latitude).isValid
    return "The latitude \(latitude) is not between -90 and 90."
      + (looksSwapped ? " Check that latitude and longitude are not swapped." : "")
  }
}
