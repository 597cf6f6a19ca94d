/// What a geocoder was asked to look up.
public enum GeocodingQuery: Hashable, Sendable, CustomStringConvertible {
  /// A forward lookup.
  case address(String)
  /// A reverse lookup.
  case coordinate(Coordinate)

  /// The address in quotes, or the coordinate.
  public var description: String {
    switch self {
    case .address(let address): address.debugDescription
    case .coordinate(let coordinate): coordinate.description
    }
  }
}
