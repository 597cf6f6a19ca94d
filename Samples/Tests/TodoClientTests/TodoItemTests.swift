#if canImport(XCTest)
  import TodoClient
  import Understudy
  import XCTest

  final class TodoItemTests: XCTestCase {
    private let address = "Infinite Loop 1, Cupertino"

    func testAnAddressIsGeocoded() async throws {
      let geocoder = MockGeocoder()
      geocoder.stub(
        address, Placemark(coordinate: Coordinate(latitude: 37.33163, longitude: -122.03003)))

      let item = await TodoItem(title: "Visit", address: address, geocoder: geocoder)

      let coordinate = try XCTUnwrap(item.coordinate)
      XCTAssertEqual(coordinate.latitude, 37.3316, accuracy: 0.0001)
      XCTAssertEqual(coordinate.longitude, -122.0300, accuracy: 0.0001)
    }

    func testAnItemIsKeptWhenTheLookupFails() async {
      let geocoder = MockGeocoder()
      geocoder.isOffline = true

      let item = await TodoItem(title: "Visit", address: address, geocoder: geocoder)

      XCTAssertEqual(item.address, address)
      XCTAssertNil(item.coordinate)
      XCTAssertEqual(geocoder.lookups.count, 1)
    }
  }
#endif
