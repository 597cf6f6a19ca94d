import LocationSeams

public struct TodoItem: Sendable {
  public let title: String
  public let address: String?
  public let coordinate: Coordinate?

  /// Makes an item, and looks up its address. An item whose address is not found has no coordinate.
  public init(title: String, address: String?, geocoder: some Geocoder) async {
    self.title = title
    self.address = address
    if let address {
      coordinate = try? await geocoder.placemarks(for: address).first?.coordinate
    } else {
      coordinate = nil
    }
  }
}
