import Foundation

/// The stubs of a geocoder, and the search for the one that answers.
struct GeocodingStubTable {
  /// How near, in metres, a reverse lookup must be to a place, unless its stub says otherwise.
  static let defaultRadius = 100.0

  private struct Place {
    let stub: GeocodingStub
    let center: Coordinate
    let radius: Double
    let placemarks: [Placemark]
  }

  private var addresses: [String: [GeocodingStub]] = [:]
  private var places: [Place] = []

  mutating func add(_ stub: GeocodingStub) {
    switch stub.subject {
    case .address(let address):
      addresses[Self.key(for: address), default: []].append(stub)
      places += stub.placemarks.map {
        Place(stub: stub, center: $0.coordinate, radius: Self.defaultRadius, placemarks: [$0])
      }
    case .area(let center, let radius):
      places.append(Place(stub: stub, center: center, radius: radius, placemarks: stub.placemarks))
    }
  }

  /// Returns the newest stub of an address, or the nearest of a coordinate, that is not used up.
  func match(_ query: GeocodingQuery) -> (stub: GeocodingStub, placemarks: [Placemark])? {
    switch query {
    case .address(let address):
      addresses[Self.key(for: address)]?.last { !$0.settings.value.counter.isUsedUp }
        .map { ($0, $0.placemarks) }
    case .coordinate(let coordinate):
      places(around: coordinate).filter {
        $1 <= $0.radius && !$0.stub.settings.value.counter.isUsedUp
      }
      .min { $0.metres < $1.metres }.map { ($0.place.stub, $0.place.placemarks) }
    }
  }

  /// Returns the failure for a lookup that no stub answers.
  func complaint(about query: GeocodingQuery) -> String {
    let (kind, candidates, fix) =
      switch query {
      case .address(let address):
        ("addresses", addresses(near: address), "\(query), Placemark(coordinate: coordinate)")
      case .coordinate(let coordinate):
        (
          "places", placeNames(near: coordinate),
          "at: coordinate, Placemark(coordinate: coordinate)"
        )
      }
    return Wording.paragraphs(
      "No stub matches the lookup of \(query).",
      candidates.isEmpty
        ? "The geocoder knows no \(kind)."
        : "Closest known \(kind):\n" + Wording.list(candidates, numbered: false, limit: 3),
      "If the lookup is right, add a stub. Leave out the placemark to find nothing.\n"
        + "  geocoder.stub(\(fix))")
  }

  /// Returns the places with their distances, the newest first, so that it wins a tie.
  private func places(around coordinate: Coordinate) -> [(place: Place, metres: Double)] {
    places.reversed().map { ($0, $0.center.distance(to: coordinate)) }.filter { !$1.isNaN }
  }

  private func placeNames(near coordinate: Coordinate) -> [String] {
    places(around: coordinate).sorted { $0.metres < $1.metres }.map { place, metres in
      let reach = String(format: "is %.0f m away, and reaches %.0f m", metres, place.radius)
      return "\(place.center) \(reach) \(place.stub.origin)"
    }
  }

  private func addresses(near address: String) -> [String] {
    let key = Self.key(for: address)
    return addresses.compactMap { known, stubs -> (Int, String)? in
      guard let stub = stubs.last, case .address(let text) = stub.subject else { return nil }
      return (editDistance(key, known), "\(text.debugDescription) \(stub.origin)")
    }
    .sorted(by: <).map(\.1)
  }

  /// Returns the address without case, accents and spacing.
  ///
  /// A space between two digits stays, as "1 23rd St" is not "12 3rd St".
  static func key(for address: String) -> String {
    var key = ""
    var isAfterSpace = false
    let options: String.CompareOptions = [
      .caseInsensitive, .diacriticInsensitive, .widthInsensitive,
    ]
    for character in address.folding(options: options, locale: nil) {
      let isSpace =
        character.isWhitespace
        || character.unicodeScalars.first?.properties.generalCategory == .format
      if !isSpace {
        if isAfterSpace, character.isDigit, key.last?.isDigit == true { key.append(" ") }
        key += plainLetters[character] ?? String(character)
      }
      isAfterSpace = isSpace
    }
    return key
  }

  /// The letters that Unicode does not split into a base and an accent, and the curly apostrophe.
  private static let plainLetters: [Character: String] = [
    "ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss", "’": "'",
  ]
}

extension Character {
  // `isNumber` would also take in words, such as the 京 of Tokyo.
  fileprivate var isDigit: Bool { unicodeScalars.first?.properties.numericType == .decimal }
}

extension GeocodingStub {
  fileprivate var origin: String {
    let counter = settings.value.counter
    return counter.isUsedUp ? "(\(site), used up by times(\(counter.uses)))" : "(\(site))"
  }
}
