import Foundation
import LocationSeams
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

public struct Departure: Codable, Equatable, Sendable {
  public let line: String
  public let minutes: Int

  public init(line: String, minutes: Int) {
    self.line = line
    self.minutes = minutes
  }
}

struct DepartureRequest: APIRequest {
  func makeRequest(from place: Coordinate) throws -> URLRequest {
    let address = "https://example.com/next?at=\(place.latitude),\(place.longitude)"
    guard let url = URL(string: address) else { throw URLError(.badURL) }
    return URLRequest(url: url)
  }

  func parseResponse(data: Data) throws -> Departure {
    try JSONDecoder().decode(Departure.self, from: data)
  }
}
