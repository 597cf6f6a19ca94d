import Foundation
import LocationMocks
import Testing

struct RouteTests {
  @Test func coordinatesGetTimesSpeedsAndCourses() throws {
    let corners = [point(), point(north: 100), point(north: 100), point(north: 100, east: 50)]
    let route = try Route(coordinates: corners, speed: 10)
    #expect(route.locations.map(\.coordinate) == corners)
    #expect(route.locations.offsets == [0, 10, 10, 15])
    #expect(route.locations.map { $0.speed.rounded() } == [10, 10, -1, 10])
    #expect(route.locations.map { $0.course.rounded() } == [0, 0, -1, 90])
    #expect(route.locations.map(\.courseAccuracy) == [0, 0, -1, 0])
    #expect(abs(route.distance - 150) < 1e-6 && route.duration == .seconds(15))
  }

  @Test func badCoordinatesAndSpeedsSayWhy() {
    let corners = [home.coordinate, work.coordinate]
    #expect(
      complaint { try Route(coordinates: [], speed: 1) } == "A route needs at least one point.")
    #expect(
      complaint {
        try Route(coordinates: corners + [Coordinate(latitude: 0, longitude: 181)], speed: 1)
      }
        == "Point 3: The longitude 181.0 is not between -180 and 180.")
    for speed in [0, -1, Double.nan, .infinity] {
      #expect(
        complaint { try Route(coordinates: corners, speed: speed) }
          == "The speed must be a positive number of metres per second, not \(speed).")
    }
    #expect(
      complaint { try Route(coordinates: corners, speed: 1e-307) }
        == "At 1e-307 metres per second the route would never end.")
  }

  /// The example in Google's description of the format.
  private let polyline = "_p~iF~ps|U_ulLnnqC_mqNvxq`@"

  @Test func aPolylineIsDecoded() throws {
    let route = try Route(polyline: "\u{FEFF}" + polyline + "\r\n", speed: 1)
    #expect(route.locations.map(\.coordinate.latitude) == [38.5, 40.7, 43.252])
    #expect(route.locations.map(\.coordinate.longitude) == [-120.2, -120.95, -126.453])
    #expect(
      try Route(polyline: polyline, precision: 6, speed: 1).locations[0].coordinate.latitude == 3.85
    )
  }

  @Test func aBadPolylineSaysWhy() {
    func problem(_ text: String, precision: Int = 5) -> String? {
      complaint { try Route(polyline: text, precision: precision, speed: 1) }
    }
    let cutOff =
      "The polyline ends in the middle of point 2. "
      + "Check that it is whole, and that its backslashes are neither lost nor doubled."
    #expect(problem(String(polyline.prefix(12))) == cutOff)
    #expect(problem(String(polyline.prefix(14))) == cutOff)
    #expect(
      problem("_p%7E")
        == #"Character 3 of the polyline is "%". A polyline has only the characters from "?" to "~"."#
    )
    #expect(
      problem(String(repeating: "~", count: 99))
        == "The number at character 10 of the polyline is too long.")
    #expect(
      problem(polyline, precision: 4)
        == "Point 1 of the polyline is 385.0, -1202.0, which is not on Earth. "
        + "If it was encoded with more than 4 decimals, pass that as the precision.")
    #expect(problem(polyline, precision: 0) == "The precision must be from 1 to 9 decimals, not 0.")
  }

  @Test(
    arguments: [
      ([0, nil, nil, 30], [0, 10, 20, 30]), ([nil, 10, 20, nil], [0, 1, 11, 12]),
      ([nil, nil, nil, nil], [0, 1, 2, 3]), ([10, 20, 0, 40], [0, 10, 20, 30]),
      ([0, 59, 20, 30], [0, 10, 20, 30]), ([0, 10, 10, 30], [0, 10, 10, 30]),
    ] as [([Int?], [Double])])
  func aMissingOrStrayTimeIsFilledIn(times: [Int?], offsets: [Double]) throws {
    let points = times.enumerated().map { index, second in
      let time = second.map { String(format: "<time>2024-01-01T00:00:%02dZ</time>", $0) } ?? ""
      return "<wpt lat='0' lon='\(index)'>\(time)</wpt>"
    }
    #expect(try route(points.joined(), speed: 111_319.4908).locations.offsets == offsets)
  }

  @Test func pointsAtOnePlaceShareOutTheTime() throws {
    let times = ["<time>2024-01-01T00:00:00Z</time>", "", "<time>2024-01-01T00:00:08Z</time>"]
    let route = try route(times.map { "<wpt lat='0' lon='0'>\($0)</wpt>" }.joined())
    #expect(route.locations.offsets == [0, 4, 8])
    #expect(route.locations.map(\.speed) == [0, 0, 0])
  }
}
