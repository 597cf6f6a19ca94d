import Foundation
import LocationSeams
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

public struct PointOfInterest: Codable, Equatable, Sendable {
  public let name: String

  public init(name: String) {
    self.name = name
  }
}

public struct PointsOfInterestRequest: APIRequest, Sendable {
  public struct InvalidCoordinate: Error {}

  public init() {}

  public func makeRequest(from coordinate: Coordinate) throws -> URLRequest {
    let query = "lat=\(coordinate.latitude)&long=\(coordinate.longitude)"
    guard coordinate.isValid, let url = URL(string: "https://example.com/locations?\(query)") else {
      throw InvalidCoordinate()
    }
    return URLRequest(url: url)
  }

  public func parseResponse(data: Data) throws -> [PointOfInterest] {
    try JSONDecoder().decode([PointOfInterest].self, from: data)
  }
}
