/// A monitored region, and on which side of its boundary the device was last seen.
struct Geofence {
  struct Crossing {
    let region: CircularRegion
    let isEntry: Bool
    /// How many metres into the leg the boundary lies.
    let distance: Double
  }

  /// A stretch that the device travelled.
  struct Leg {
    let line: Geodesic
    let length: Double

    init(from start: Coordinate, to end: Coordinate) {
      let path = ShortestPath(from: start, to: end)
      (line, length) = (Geodesic(from: start, bearing: path.bearing), path.distance)
    }
  }

  let region: CircularRegion
  private(set) var state: RegionState
  /// The device is at least this far from the boundary, so shorter legs need no geometry.
  private var clearance = 0.0

  init(_ region: CircularRegion, state: RegionState) {
    self.region = region
    self.state = state
  }

  /// Moves the device to a point, along a leg or else in a jump, and returns what it crossed.
  mutating func move(to end: Coordinate, along leg: Leg?) -> [Crossing] {
    if let leg, leg.length < clearance {
      clearance -= leg.length
      return []
    }
    let (before, startClearance) = (state, clearance)
    let height = height(at: end)
    (state, clearance) = (height <= 0 ? .inside : .outside, abs(height))
    if before == .unknown { return [] }
    if before != state {
      return [crossing(on: leg, 0, leg?.length ?? 0, isEntry: state == .inside)]
    }
    // To pass through, the leg must be long enough to reach the circle and come away again.
    guard state == .outside, let leg, leg.length >= startClearance + clearance,
      let inside = pointInside(on: leg)
    else { return [] }
    return [
      crossing(on: leg, 0, inside, isEntry: true),
      crossing(on: leg, inside, leg.length, isEntry: false),
    ]
  }

  /// Returns how far outside the circle a point lies. It is negative inside.
  private func height(at point: Coordinate) -> Double {
    region.center.distance(to: point) - region.radius
  }

  /// Closes in on the leg's nearest approach, and stops at the first point that is inside.
  private func pointInside(on leg: Leg) -> Double? {
    var (low, high) = (0.0, leg.length)
    while high - low > 0.001 {
      let (first, second) = (low + (high - low) / 3, high - (high - low) / 3)
      let heights = (height(at: leg.line.point(at: first)), height(at: leg.line.point(at: second)))
      if heights.0 <= 0 { return first }
      if heights.1 <= 0 { return second }
      if heights.0 < heights.1 { high = second } else { low = first }
    }
    return nil
  }

  /// Bisects for the boundary, so that the crossings of several regions can be put in order.
  private func crossing(on leg: Leg?, _ low: Double, _ high: Double, isEntry: Bool) -> Crossing {
    var (low, high) = (low, high)
    while let leg, high - low > 0.001 {
      let middle = (low + high) / 2
      let isInside = height(at: leg.line.point(at: middle)) <= 0
      if isInside == isEntry { high = middle } else { low = middle }
    }
    // In a jump, the device leaves the old regions before it enters the new ones.
    return Crossing(
      region: region, isEntry: isEntry, distance: leg == nil && isEntry ? 1 : (low + high) / 2)
  }
}
