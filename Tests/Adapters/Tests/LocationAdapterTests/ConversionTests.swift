import CoreLocation
import Foundation
import LocationSeams
import Testing

struct ConversionTests {
  @Test func aSystemFixKeepsEveryValueAndComesBackWhole() {
    let original = CLLocation.sample()
    (original.floor, original.ellipsoidalAltitude) = (CLFloor(level: 11), 12)
    var expected = Location(
      coordinate: Coordinate(latitude: 1, longitude: 2), altitude: 3, horizontalAccuracy: 4,
      verticalAccuracy: 5, speed: 8, speedAccuracy: 9, course: 6, courseAccuracy: 7,
      timestamp: Date(timeIntervalSince1970: 10))
    (expected.floor, expected.ellipsoidalAltitude, expected.isSimulatedBySoftware) = (11, 12, true)

    #expect(Location(original) == expected)
    #expect(Location(original).clLocation === original)
  }

  @Test func aChangedFixSurvivesTheRoundTrip() {
    var fix = Location(CLLocation.sample())
    (fix.speed, fix.isSimulatedBySoftware, fix.isProducedByAccessory) = (99, false, true)
    #expect(Location(fix.clLocation) == fix)
  }

  @Test(arguments: [true, false])
  func aRegionSurvivesTheRoundTrip(onEntry: Bool) {
    let region = CircularRegion(
      center: Coordinate(latitude: 1, longitude: 2), radius: 3, identifier: "a",
      notifyOnEntry: onEntry, notifyOnExit: !onEntry)
    #expect(CircularRegion(region.clRegion) == region)
    #expect(region.clRegion.notifyOnEntry == onEntry && region.clRegion.center.latitude == 1)
  }

  @Test func statusesKeepTheirNames() {
    let statuses: [CLAuthorizationStatus] = [
      .notDetermined, .restricted, .denied, .authorizedAlways, .authorizedWhenInUse,
    ]
    #expect(statuses.map { "\(LocationAuthorization($0))" } == statuses.map { "\($0)" })
    #expect(statuses.map { LocationAuthorization($0).clAuthorizationStatus } == statuses)
  }

  @Test func aHeadingKeepsEveryValue() {
    let original = CLHeading()
    let expected = Heading(
      magneticHeading: 1, trueHeading: 2, headingAccuracy: 3, magneticField: [4, 5, 6],
      timestamp: Date(timeIntervalSince1970: 7))
    #expect(Heading(original) == expected)
    #expect(Heading(original).clHeading === original && expected.clHeading == nil)
  }

  @Test func aPlacemarkKeepsEveryValue() {
    let original = CLPlacemark()
    #expect(!Placemark(original).coordinate.isValid)

    let region = CircularRegion(
      center: Coordinate(latitude: 1, longitude: 2), radius: 3, identifier: "a")
    (original.location, original.region) = (.sample(), region.clRegion)
    var expected = Placemark(
      coordinate: region.center, name: "name", thoroughfare: "thoroughfare",
      subThoroughfare: "subThoroughfare", locality: "locality", subLocality: "subLocality",
      administrativeArea: "administrativeArea", subAdministrativeArea: "subAdministrativeArea",
      postalCode: "postalCode", country: "country", isoCountryCode: "isoCountryCode",
      inlandWater: "inlandWater", ocean: "ocean", areasOfInterest: ["areasOfInterest"],
      timeZone: TimeZone(secondsFromGMT: 3600), region: region)
    expected.location = Location(.sample())
    #expect(Placemark(original) == expected)
    #expect(Placemark(original).clPlacemark === original)
  }
}
