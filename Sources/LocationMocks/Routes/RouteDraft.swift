import Foundation

/// Points as their source gives them, which are then completed in place: a million take 100 MB.
struct RouteDraft {
  /// The accuracy in metres of a point that states none, which is typical of GPS in the open.
  static let typicalAccuracy = 5.0

  /// Whether the points were placed on a map. Their times are then of arrival, or of that editing.
  var isPlanned = false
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
    let legs: [Double]
    var times: [Double]
    (legs, times) = measureLegs()
    if isPlanned, RouteTimes.areOfEditing(times, legs: legs) { times = times.map { _ in .nan } }
    RouteTimes.fillIn(&times, legs: legs, speed: speed)
    // Times never go backwards, so the ends tell.
    guard times[0].isFinite, times[times.count - 1].isFinite else {
      throw RouteError("At \(speed) metres per second the route would never end.")
    }
    var (distance, index) = (0.0, 0)
    while index < locations.count {
      let end = endOfLeg(for: index)
      if let end, end == index { distance += legs[index] }
      if let end, locations[index].speed < 0, times[end] > times[end - 1] {
        locations[index].speed = legs[end] / (times[end] - times[end - 1])
      }
      locations[index].timestamp = Date(timeIntervalSince1970: times[index])
      locations[index].markWhatIsKnown()
      index += 1
    }
    return distance
  }

  /// Returns each point's distance from the one before and its time, and fills in the courses.
  private mutating func measureLegs() -> (legs: [Double], times: [Double]) {
    var (legs, times) = ([0.0], [locations[0].timestamp.timeIntervalSince1970])
    // Tests are built without optimization, where `while` is many times quicker than `for`.
    while legs.count < locations.count {
      let end = legs.count
      let path = ShortestPath(from: locations[end - 1].coordinate, to: locations[end].coordinate)
      legs.append(path.distance)
      times.append(locations[end].timestamp.timeIntervalSince1970)
      guard path.distance > 0, hasLeg(to: end) else { continue }
      if locations[end].course < 0 { locations[end].course = path.bearing }
      if locations[end - 1].course < 0, !hasLeg(to: end - 1) {
        locations[end - 1].course = path.bearing
      }
    }
    return (legs, times)
  }

  private func hasLeg(to index: Int) -> Bool {
    index > 0 && index < locations.count
      && (segmentStarts.isEmpty || !segmentStarts.contains(index))
  }

  /// A point takes the leg that leads to it or, if it begins a segment, the one that leaves it.
  private func endOfLeg(for index: Int) -> Int? {
    if hasLeg(to: index) { return index }
    return hasLeg(to: index + 1) ? index + 1 : nil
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
