import Foundation

/// Steps through a route, at its own points or at an interval.
struct RouteCursor {
  struct Step {
    /// The time since the start of the route.
    var offset: Duration
    var location: Location
    /// Whether the device travelled here from the last step, and did not jump a gap.
    var isContinuous: Bool
    /// Whether the step gives a fix. The others are corners, which only regions notice.
    var isFix = true
  }

  private let route: Route
  private let interval: Duration?
  private var index = 0
  /// The offset of the next fix at the interval.
  private var tick = Duration.zero

  init(_ route: Route, interval: Duration?) {
    self.route = route
    self.interval = interval
  }

  mutating func next() -> Step? {
    guard index < route.locations.count else { return nil }
    let offset = route.offset(of: index)
    let isContinuous = index > 0 && !route.segmentStarts.contains(index)
    var step = Step(offset: offset, location: route.locations[index], isContinuous: isContinuous)
    if let interval {
      // Nothing was recorded in a gap, so the beat starts again after it.
      if !isContinuous { tick = offset }
      if tick < offset {
        defer { tick += interval }
        return Step(offset: tick, location: interpolated(at: tick), isContinuous: true)
      }
      let endsSegment =
        index + 1 == route.locations.count || route.segmentStarts.contains(index + 1)
      step.isFix = tick == offset || endsSegment
      if tick == offset { tick += interval }
    }
    index += 1
    return step
  }

  /// Returns the place at an offset within the leg that leads to the current point.
  private func interpolated(at offset: Duration) -> Location {
    let start = route.locations[index - 1]
    var location = route.locations[index]
    let startOffset = route.offset(of: index - 1)
    let share = (offset - startOffset) / (route.offset(of: index) - startOffset)
    let leg = ShortestPath(from: start.coordinate, to: location.coordinate)
    let line = Geodesic(from: start.coordinate, bearing: leg.bearing)
    location.coordinate = line.point(at: share * leg.distance)
    if location.course >= 0, leg.distance > 0 {
      location.course = location.coordinate.bearing(to: route.locations[index].coordinate)
    }
    if start.verticalAccuracy >= 0, location.verticalAccuracy >= 0 {
      location.altitude = start.altitude + share * (location.altitude - start.altitude)
    }
    return location
  }
}
