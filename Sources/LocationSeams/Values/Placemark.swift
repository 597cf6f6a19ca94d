import Foundation

/// A place and its address, as a geocoder finds it. The properties are those of `CLPlacemark`.
public struct Placemark: Hashable, Sendable {
  /// Where the place is.
  public var location: Location
  /// What the place is called, such as "Apple Park".
  public var name: String?
  /// The street.
  public var thoroughfare: String?
  /// The house number.
  public var subThoroughfare: String?
  /// The city.
  public var locality: String?
  /// The part of the city.
  public var subLocality: String?
  /// The state or province.
  public var administrativeArea: String?
  /// The county.
  public var subAdministrativeArea: String?
  /// The postal or ZIP code.
  public var postalCode: String?
  /// The name of the country.
  public var country: String?
  /// The two-letter code of the country.
  public var isoCountryCode: String?
  /// The lake or river, for a place on one.
  public var inlandWater: String?
  /// The ocean, for a place at sea.
  public var ocean: String?
  /// The landmarks that the place belongs to.
  public var areasOfInterest: [String]
  /// The time zone at the place.
  public var timeZone: TimeZone?
  /// The extent of the place.
  public var region: CircularRegion?

  var systemObject = SystemObject(nil)

  /// The coordinate of `location`. It is not valid if the system gave the place none.
  public var coordinate: Coordinate {
    get { location.coordinate }
    set { location.coordinate = newValue }
  }

  /// Creates a placemark.
  public init(
    coordinate: Coordinate, name: String? = nil, thoroughfare: String? = nil,
    subThoroughfare: String? = nil, locality: String? = nil, subLocality: String? = nil,
    administrativeArea: String? = nil, subAdministrativeArea: String? = nil,
    postalCode: String? = nil, country: String? = nil, isoCountryCode: String? = nil,
    inlandWater: String? = nil, ocean: String? = nil, areasOfInterest: [String] = [],
    timeZone: TimeZone? = nil, region: CircularRegion? = nil
  ) {
    location = Location(coordinate: coordinate)
    self.name = name
    self.thoroughfare = thoroughfare
    self.subThoroughfare = subThoroughfare
    self.locality = locality
    self.subLocality = subLocality
    self.administrativeArea = administrativeArea
    self.subAdministrativeArea = subAdministrativeArea
    self.postalCode = postalCode
    self.country = country
    self.isoCountryCode = isoCountryCode
    self.inlandWater = inlandWater
    self.ocean = ocean
    self.areasOfInterest = areasOfInterest
    self.timeZone = timeZone
    self.region = region
  }
}
