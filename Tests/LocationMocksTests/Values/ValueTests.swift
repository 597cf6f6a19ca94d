import Foundation
import LocationMocks
import Testing

struct ValueTests {
  @Test func aPlainLocationKnowsOnlyItsCoordinate() {
    #expect(
      [home.horizontalAccuracy, home.verticalAccuracy, home.speed, home.course] == [0, -1, -1, -1])
    #expect(Location(latitude: 1, longitude: 2, altitude: 3).verticalAccuracy == 0)
  }

  @Test func onlyATimestampThatWasGivenCountsInEquality() {
    var dated = home
    dated.timestamp = .distantPast
    #expect(Set([home, Location(latitude: 10, longitude: 20), dated]).count == 2)
    #expect(dated == Location(latitude: 10, longitude: 20, timestamp: .distantPast))
  }

  @Test func aLocationReadsAsItsCoordinateAndAccuracy() {
    #expect(
      "\(Location(latitude: 1.23456789, longitude: -1e-9, horizontalAccuracy: 4.6))"
        == "1.234568, 0.0 ±5 m")
    #expect(
      "\(Location(latitude: 1, longitude: 2, horizontalAccuracy: -1))" == "1.0, 2.0 (invalid)")
    #expect("\(Location(latitude: 1, longitude: 2, horizontalAccuracy: .infinity))" == "1.0, 2.0")
  }

  @Test func aCoordinateReadsWithoutExponentsOrTrailingZeros() {
    #expect("\(Coordinate(latitude: -0.00001, longitude: 100))" == "-0.00001, 100.0")
    #expect(
      "\(Coordinate(latitude: -89.999999, longitude: -179.999999))" == "-89.999999, -179.999999")
    #expect("\(Coordinate(latitude: .nan, longitude: 1e300))" == "nan, 1e+300")
  }

  @Test func aPlacemarksCoordinateIsThatOfItsLocation() {
    var placemark = Placemark(coordinate: home.coordinate)
    placemark.coordinate = work.coordinate
    #expect(placemark.location == work)
  }

  @Test func errorsHaveCoreLocationsDomainAndCodes() {
    let errors: [LocationError] = [
      .locationUnknown, .denied, .network, .headingFailure, .regionMonitoringDenied,
      .regionMonitoringFailure, .geocodeFoundNoResult, .geocodeFoundPartialResult, .geocodeCanceled,
      .promptDeclined,
    ]
    #expect(errors.map { ($0 as NSError).code } == [0, 1, 2, 3, 4, 5, 8, 9, 10, 18])
    #expect(errors.allSatisfy { ($0 as NSError).domain == "kCLErrorDomain" })
    #expect("\(LocationError(code: 99))" == "LocationError(code: 99)")
  }

  @Test func anErrorPatternMatchesByDomainAndCode() {
    #expect(LocationError.denied ~= NSError(domain: "kCLErrorDomain", code: 1))
    #expect(!(LocationError.denied ~= NSError(domain: "kCLErrorDomain", code: 2)))
    #expect(!(LocationError.denied ~= NSError(domain: "Other", code: 1)))
  }

  @Test func aDelegateNeedsNoMethods() throws {
    final class Silent: LocationFetcherDelegate {}
    let (rig, silent) = (Rig(), Silent())
    rig.fetcher.locationFetcherDelegate = silent
    for radius in [50.0, -1] {
      rig.fetcher.startMonitoring(
        for: CircularRegion(center: work.coordinate, radius: radius, identifier: "a"))
    }
    rig.fetcher.startUpdatingLocation()
    rig.fetcher.startUpdatingHeading()
    rig.fetcher.turn(to: 1)
    for location in [home, work, home] { rig.fetcher.move(to: location) }
    rig.fetcher.authorization = .denied
    #expect(rig.fetcher.locationFetcherDelegate === silent)
    #expect(rig.events().isEmpty)
  }
}
