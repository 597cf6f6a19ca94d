import Foundation

/// A path with times, which a `MockLocationFetcher` can follow.
///
/// A route has at least one point, and its times never go backwards.
public struct Route: Sendable {
  /// The pace, in metres per second, of points that have no time, unless you give another.
  public static let walkingSpeed: Double = 1.4

  /// The points in order, with their times, speeds and courses filled in.
  ///
  /// A point has the speed and course of the leg that leads to it, and the first of a segment
  /// those of the leg that leaves it. A route that has no times of its own starts in 1970.
  public let locations: [Location]

  /// The length in metres. The gaps between segments do not count.
  public let distance: Double

  /// The indices of the points that have a gap before them.
  let segmentStarts: Set<Int>

  /// The time from the first point to the last.
  public var duration: Duration { offset(of: locations.count - 1) }

  /// Creates a route that passes the coordinates at a steady speed, in metres per second.
  ///
  /// - Throws: `RouteError` if there is no coordinate, one is not valid, or the speed is not
  ///   positive.
  public init(coordinates: [Coordinate], speed: Double) throws {
    if let index = coordinates.firstIndex(where: { !$0.isValid }) {
      throw RouteError("Point \(index + 1): \(Coordinate.advice(on: coordinates[index]))")
    }
    var draft = RouteDraft()
    draft.locations = coordinates.map(RouteDraft.blankPoint)
    try self.init(completing: &draft, speed: speed)
  }

  /// Creates a route from an encoded polyline, as directions services return it.
  ///
  /// - Parameters:
  ///   - polyline: The text in Google's encoded polyline format.
  ///   - precision: The number of decimals that it was encoded with: 5, or 6 for "polyline6".
  ///   - speed: The steady speed, in metres per second.
  /// - Throws: `RouteError` if the text is not a whole polyline.
  public init(polyline: String, precision: Int = 5, speed: Double) throws {
    try self.init(coordinates: Polyline.decode(polyline, precision: precision), speed: speed)
  }

  init(completing draft: inout RouteDraft, speed: Double) throws {
    distance = try draft.complete(speed: speed)
    locations = draft.locations
    segmentStarts = draft.segmentStarts
  }

  /// Returns the time from the first point to another.
  func offset(of index: Int) -> Duration {
    let seconds = locations[index].timestamp.timeIntervalSince(locations[0].timestamp)
    // A Date is good to a tenth of a microsecond. Rounding makes "0.1 s later" exactly that.
    guard let microseconds = Int64(exactly: (seconds * 1e6).rounded()) else {
      return Duration(clampingSeconds: seconds)
    }
    return .microseconds(microseconds)
  }
}
