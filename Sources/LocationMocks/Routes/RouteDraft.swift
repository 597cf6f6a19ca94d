import Foundation

/// Points as their source gives them, which are then completed in place: a million take 100 MB.
struct RouteDraft {
  /// The accuracy in metres of a point that states none, which is typical of GPS in the open.
  static let typicalAccuracy = 5.0

  var locations: [Location] = []
  /// The indices of the points that have a gap before them, which the device does not travel.
  private(set) var segmentStarts: Set<Int> = []

  /// Returns a point whose altitude and time are NaN, and whose speed and course are negative.
  static func blankPoint(at coordinate: Coordinate) -> Location {
    Location(
      coordinate: coordinate, altitude: .nan, horizontalAccuracy: typicalAccuracy,
      verticalAccuracy: typicalAccuracy, timestamp: Date(timeIntervalSince1970: .nan))
  }

  mutating func append(_ point: Location, startsSegment: Bool) {
    if startsSegment, !locations.isEmpty { segmentStarts.insert(locations.count) }
    locations.append(point)
  }

  /// Fills in what the source left out, and returns the length of the route.
  mutating func complete(speed: Double) throws -> Double {
    guard speed > 0, speed.isFinite else {
      throw RouteError("The speed must be a positive number of metres per second, not \(speed).")
    }
    guard !locations.isEmpty else { throw RouteError("A route needs at least one point.") }
    let legs = measureLegs()
    var times = locations.map(\.timestamp.timeIntervalSince1970)
    RouteTimes.fillIn(&times, legs: legs, speed: speed)
    guard times.allSatisfy(\.isFinite) else {
      throw RouteError("At \(speed) metres per second the route would never end.")
    }
    var distance = 0.0
    for index in locations.indices {
      if hasLeg(to: index) {
        distance += legs[index]
        let seconds = times[index] - times[index - 1]
        if seconds > 0 { fill(\.speed, with: legs[index] / seconds, forLegTo: index) }
      }
      locations[index].timestamp = Date(timeIntervalSince1970: times[index])
    }
    for index in locations.indices { locations[index].markWhatIsKnown() }
    return distance
  }

  /// Returns the distance to each point from the one before, and fills in the courses.
  private mutating func measureLegs() -> [Double] {
    var legs = [Double](repeating: 0, count: locations.count)
    for index in locations.indices.dropFirst() {
      let path = ShortestPath(
        from: locations[index - 1].coordinate, to: locations[index].coordinate)
      legs[index] = path.distance
      if path.distance > 0, hasLeg(to: index) {
        fill(\.course, with: path.bearing, forLegTo: index)
      }
    }
    return legs
  }

  private func hasLeg(to index: Int) -> Bool { index > 0 && !segmentStarts.contains(index) }

  /// Gives a leg's value to its end and, if that begins a segment, to its start.
  @inline(__always)
  private mutating func fill(
    _ field: WritableKeyPath<Location, Double>, with value: Double, forLegTo end: Int
  ) {
    for index in (hasLeg(to: end - 1) ? end : end - 1)...end
    where locations[index][keyPath: field] < 0 {
      locations[index][keyPath: field] = value
    }
  }
}

extension Location {
  /// Apps ignore an altitude, a speed or a course whose accuracy is negative.
  fileprivate mutating func markWhatIsKnown() {
    if altitude.isNaN { (altitude, verticalAccuracy) = (0, -1) }
    if speed >= 0 { speedAccuracy = 0 }
    if course >= 0 { courseAccuracy = 0 }
  }
}
