import Foundation
import PointsOfInterest
import Testing
import Understudy

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

struct PointsOfInterestRequestTests {
  private let request = PointsOfInterestRequest()
  private let sanJose = Coordinate(latitude: 37.3293, longitude: -121.8893)

  @Test func theRequestCarriesTheCoordinate() throws {
    let url = try request.makeRequest(from: sanJose).url

    #expect(url?.absoluteString == "https://example.com/locations?lat=37.3293&long=-121.8893")
  }

  @Test func anInvalidCoordinateThrows() {
    #expect(throws: PointsOfInterestRequest.InvalidCoordinate.self) {
      try request.makeRequest(from: Coordinate(latitude: 91, longitude: 0))
    }
  }

  @Test func theResponseIsParsed() throws {
    let places = try request.parseResponse(data: Data(#"[{"name":"Tech Museum"}]"#.utf8))

    #expect(places == [PointOfInterest(name: "Tech Museum")])
  }

  @Test func theLoaderRunsThroughARealSession() async throws {
    let network = MockNetwork()
    network.stub(.get, "https://example.com/locations?lat=37.3293&long=-121.8893")
      .json([PointOfInterest(name: "Tech Museum")])

    let loader = APIRequestLoader(apiRequest: request, urlSession: network.session)

    #expect(try await loader.load(sanJose) == [PointOfInterest(name: "Tech Museum")])
    network.expectAllStubsUsed()
  }
}
