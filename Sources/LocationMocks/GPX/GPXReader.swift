import Foundation

/// Collects the points of a GPX 1.0 or 1.1 file. See https://www.topografix.com/gpx.asp.
struct GPXReader {
  static let pointLimit = 5_000_000

  /// The points of one kind. What is wrong with them counts only if they are the ones used.
  private final class Points {
    var draft = RouteDraft()
    var error: RouteError?
  }

  private let track = Points()
  private let route = Points()
  private let waypoints = Points()
  private var pointsLeft: Int
  private var startsSegment = false

  private let blankPoint = RouteDraft.blankPoint(at: Coordinate(latitude: .nan, longitude: .nan))
  private var point: Location
  private var hasPosition = false
  /// Where `point` will go.
  private var points: Points

  private(set) var root: GPXElement?
  /// The innermost element that is open.
  private(set) var current: GPXElement?
  /// The text so far, while a field is open.
  private var text: String?

  var isComplete: Bool { root != nil && current == nil }

  /// Returns the track points; with none, the route points; with none, the waypoints.
  static func points(in file: Data, limit: Int = pointLimit) throws -> RouteDraft {
    let reader = try GPXParser.read(
      GPXFile.xml(of: file), with: GPXReader(limit: limit, bytes: file.count))
    for points in [reader.track, reader.route, reader.waypoints] {
      if let error = points.error { throw error }
      if !points.draft.locations.isEmpty { return points.draft }
    }
    throw RouteError(
      "The file has no points: no <trkpt>, <rtept> or <wpt> with a position.",
      line: reader.root?.line)
  }

  private init(limit: Int, bytes: Int) {
    (pointsLeft, point, points) = (limit, blankPoint, track)
    // A point with a time and an elevation takes a little over 100 bytes.
    track.draft.locations.reserveCapacity(min(bytes / 100, limit))
    route.draft.isPlanned = true
  }

  mutating func open(_ name: String, attributes: [String: String], line: Int) throws {
    let element: GPXElement
    do {
      if let current {
        element = try current.child(named: name)
      } else {
        element = try GPXElement(root: name, creator: attributes["creator"])
        root = element
      }
    } catch let error as RouteError {
      throw RouteError(error.reason, line: line)
    }
    element.line = line
    current = element
    switch element.role {
    case .group: startsSegment = true
    case .point(let kind): try startPoint(element, of: kind, attributes)
    case .field: text = ""
    default: break
    }
  }

  mutating func add(_ piece: String) { text?.append(piece) }

  mutating func close() throws {
    guard let element = current else { return }
    current = element.parent
    switch element.role {
    case .field(let field, let isExtension):
      defer { text = nil }
      do {
        try field.read(text ?? "", into: &point)
      } catch let error as RouteError {
        if !isExtension { try refusePoint(error, at: element) }
      }
    case .point where !hasPosition: break
    case .point(.waypoint): points.draft.append(point, startsSegment: false)
    case .point:
      points.draft.append(point, startsSegment: startsSegment)
      startsSegment = false
    default: break
    }
  }

  private mutating func startPoint(
    _ element: GPXElement, of kind: GPXElement.PointKind, _ attributes: [String: String]
  ) throws {
    guard pointsLeft > 0 else {
      throw RouteError(
        "The file has more than 5 million points. Use a part of the track.", line: element.line)
    }
    pointsLeft -= 1
    point = blankPoint
    switch kind {
    case .track: points = track
    case .route: points = route
    case .waypoint: points = waypoints
    }
    func attribute(_ key: String) -> String? {
      attributes[key] ?? attributes.first { GPXElement.split($0.key).local == key }?.value
    }
    let (latitude, longitude) = (attribute("lat"), attribute("lon"))
    // A device writes such a point for its sensors' values while it has no fix.
    hasPosition = !Self.isBlank(latitude) || !Self.isBlank(longitude)
    guard hasPosition else { return }
    do {
      guard let latitude, let longitude else {
        throw RouteError("\(element) has no \(latitude == nil ? "lat" : "lon") attribute.")
      }
      try GPXField.latitude.read(latitude, into: &point)
      try GPXField.longitude.read(longitude, into: &point)
      guard point.coordinate.isValid else {
        throw RouteError(Coordinate.advice(on: point.coordinate))
      }
    } catch let error as RouteError {
      try refusePoint(error, at: element)
    }
  }

  private static func isBlank(_ degrees: String?) -> Bool {
    degrees.map { $0.isEmpty || strcasecmp($0, "nan") == 0 } ?? true
  }

  /// Gives an error its line. Only that of a track point ends the reading, since a track is used.
  private func refusePoint(_ cause: RouteError, at element: GPXElement) throws {
    let error = RouteError(cause.reason, line: element.line)
    if points === track { throw error }
    points.error = points.error ?? error
  }
}
