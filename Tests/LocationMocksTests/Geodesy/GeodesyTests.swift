import Foundation
import LocationMocks
import TestSupport
import Testing

struct GeodesyTests {
  /// The straight distance in space, which needs none of the code under test.
  private func chord(_ first: Coordinate, _ second: Coordinate) -> Double {
    func position(_ point: Coordinate) -> SIMD3<Double> {
      let (phi, lambda) = (point.latitude * .pi / 180, point.longitude * .pi / 180)
      let eSquared = 0.00669437999014
      let radius = 6_378_137 / (1 - eSquared * sin(phi) * sin(phi)).squareRoot()
      return radius
        * SIMD3(cos(phi) * cos(lambda), cos(phi) * sin(lambda), (1 - eSquared) * sin(phi))
    }
    let difference = position(first) - position(second)
    return (difference * difference).sum().squareRoot()
  }

  @Test(.enabled(if: sharedFile("geo/geodesics.tsv") != nil))
  func agreesWithTheReferenceTableToAMillimetre() throws {
    let table = try String(contentsOf: #require(sharedFile("geo/geodesics.tsv")), encoding: .utf8)
    let rows = table.split(separator: "\n").dropFirst()
    #expect(rows.count > 100)
    for text in rows {
      let row = text.split(separator: "\t").compactMap { Double($0) }
      let start = Coordinate(latitude: row[0], longitude: row[1])
      let end = Coordinate(latitude: row[2], longitude: row[3])
      let (metres, bearing) = (row[4], row[5])
      #expect(abs(start.distance(to: end) - metres) < 0.001, "\(text)")
      for bearing in [bearing, start.bearing(to: end)] {
        let reached = start.destination(distance: metres, bearing: bearing)
        #expect(chord(reached, end) < 0.001, "\(text)")
      }
      let isUnique = metres > 0 && abs(row[0]) < 90 && !(row[0] == -row[2] && metres > 1.9e7)
      let turn = (start.bearing(to: end) - bearing).remainder(dividingBy: 360) * .pi / 180
      #expect(!isUnique || abs(turn) * metres < 0.001, "\(text)")
    }
  }

  @Test func knowsTheQuarterMeridianAndTheEquator() {
    let origin = Coordinate(latitude: 0, longitude: 0)
    let pole = Coordinate(latitude: 90, longitude: 0)
    #expect(abs(origin.distance(to: pole) - 10_001_965.729) < 0.001)
    #expect(
      abs(origin.distance(to: Coordinate(latitude: 0, longitude: 180)) - 20_003_931.459) < 0.001)
    let west = Coordinate(latitude: 0, longitude: -178)
    #expect(abs(origin.distance(to: west) - 6_378_137 * 178 * .pi / 180) < 0.001)
    #expect(origin.bearing(to: west) == 270)
    #expect(origin.bearing(to: pole) == 0)
    #expect(origin.distance(to: origin) == 0)
    #expect(abs(pole.distance(from: origin) - 10_001_965.729) < 0.001)
    #expect(Location(coordinate: pole).distance(from: home) == pole.distance(to: home.coordinate))
    #expect([pole].map(pole.distance) == [0] && [home].map(home.distance) == [0])
  }

  @Test func thePathLeadsToItsEndAndIsAsLongBothWays() {
    var random = SeededGenerator(seed: 84)
    let latitudes = [0, 1e-300, 1e-12, -1e-7, 0.1, 45, -89.9999999, 90, -90]
    for round in 0..<300 {
      func nudge() -> Double {
        round % 5 == 0
          ? 0 : .random(in: -1...1, using: &random) * pow(10, .random(in: -9...1, using: &random))
      }
      let latitude =
        round % 2 == 0 ? latitudes[round / 2 % 9] : .random(in: -90...90, using: &random)
      let start = Coordinate(latitude: latitude, longitude: .random(in: -180...180, using: &random))
      let isOpposite = round % 7 > 1
      let end = Coordinate(
        latitude: min(max((isOpposite ? -latitude : latitude) + nudge(), -90), 90),
        longitude: (start.longitude + (isOpposite ? 180 : 0) + nudge()).remainder(dividingBy: 360))
      let (metres, bearing) = (start.distance(to: end), start.bearing(to: end))
      let pair: Comment = "\(start.latitude) \(start.longitude) \(end.latitude) \(end.longitude)"
      #expect(chord(start.destination(distance: metres, bearing: bearing), end) < 0.001, pair)
      #expect(abs(end.distance(to: start) - metres) < 0.001, pair)
      #expect((0..<360).contains(bearing) && metres < 20_003_931.46, pair)
    }
  }

  @Test func aNegativeDistanceGoesBackwardsAcrossTheDateLine() {
    let end = Coordinate(latitude: 0, longitude: -179.5).destination(
      distance: -111_319.49079, bearing: 90)
    #expect(chord(end, Coordinate(latitude: 0, longitude: 179.5)) < 0.001)
  }

  @Test(arguments: [(91.0, 0.0), (0, 181), (.nan, 0), (0, .infinity)])
  func aCoordinateThatIsNotValidGivesNoNumber(latitude: Double, longitude: Double) {
    let bad = Coordinate(latitude: latitude, longitude: longitude)
    #expect(!bad.isValid)
    #expect(bad.distance(to: home.coordinate).isNaN)
    #expect(home.coordinate.bearing(to: bad).isNaN)
    #expect(!bad.destination(distance: 1, bearing: 0).isValid)
    #expect(!home.coordinate.destination(distance: .infinity, bearing: 0).isValid)
  }
}
