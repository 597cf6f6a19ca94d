import Foundation

/// Collects the points of a GPX 1.0 or 1.1 file. See https://www.topografix.com/gpx.asp.
final class GPXReader {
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
  private var rootLine = 1
  private var isFromOsmAnd = false
  private var startsSegment = false

  private let blankPoint = RouteDraft.blankPoint(at: Coordinate(latitude: .nan, longitude: .nan))
  private var point: Location
  private var pointKind: Points

  /// Returns the track points; with none, the route points; with none, the waypoints.
  static func points(in file: Data, limit: Int = pointLimit) throws -> RouteDraft {
    try GPXFile.checkStart(of: file)
    let reader = try GPXParser.read(PlainXML(file)) { GPXReader(limit: limit) }
    for points in [reader.track, reader.route, reader.waypoints] {
      if let error = points.error { throw error }
      if !points.draft.locations.isEmpty { return points.draft }
    }
    throw RouteError("The file has no points: no <trkpt>, <rtept> or <wpt>.", line: reader.rootLine)
  }

  private init(limit: Int) {
    (pointsLeft, point, pointKind) = (limit, blankPoint, track)
  }

  /// Takes in an element that has just opened.
  func role(of element: GPXElement, attributes: [String: String]) throws -> GPXElement.Role {
    guard let parent = element.parent else { return try startDocument(element, attributes) }
    let name = element.name
    switch parent.role {
    case .group:
      switch name.local {
      case "trkpt": return try startPoint(element, attributes, of: track)
      case "rtept": return try startPoint(element, attributes, of: route)
      case "wpt": return try startPoint(element, attributes, of: waypoints)
      case "trk", "trkseg", "rte":
        startsSegment = true
        return .group
      default: return .other
      }
    case .point:
      // With another prefix it belongs to an extension, and may mean something else.
      guard name.prefix == parent.name.prefix else { return .other }
      // OsmAnd writes metres there.
      if case .hdop = name.field, isFromOsmAnd {
        return .field(.horizontalAccuracy, isExtension: false)
      }
      if let field = name.field { return .field(field, isExtension: false) }
      guard name.local != parent.name.local else {
        throw RouteError("<\(name)> starts before the one before it is closed.", line: element.line)
      }
      return name.local == "extensions" ? .extensions : .other
    case .extensions where name.local == "trackpointextension": return .garminExtension
    case .extensions: return extensionField(name.prefix + name.local)
    case .garminExtension: return extensionField(name.local)
    case .field, .other: return .other
    }
  }

  /// Takes in an element that has just closed, with its text if it is a field.
  func close(_ element: GPXElement, text: String) throws {
    switch element.role {
    case .field(let field, isExtension: true): try? field.read(text, into: &point)
    case .field(let field, isExtension: false):
      try check(element) { try field.read(text, into: &point) }
    case .point:
      let isWaypoint = pointKind === waypoints
      pointKind.draft.append(point, startsSegment: startsSegment && !isWaypoint)
      if !isWaypoint { startsSegment = false }
    default: break
    }
  }

  private func startDocument(_ root: GPXElement, _ attributes: [String: String]) throws
    -> GPXElement.Role
  {
    guard root.name.local == "gpx" else {
      throw RouteError(
        "This is not GPX: it starts with <\(root.name)>, not <gpx>.", line: root.line)
    }
    rootLine = root.line
    isFromOsmAnd = attributes["creator"]?.lowercased().hasPrefix("osmand") == true
    return .group
  }

  private func startPoint(
    _ element: GPXElement, _ attributes: [String: String], of kind: Points
  ) throws -> GPXElement.Role {
    guard pointsLeft > 0 else {
      throw RouteError(
        "The file has more than 5 million points. Use a part of the track.", line: element.line)
    }
    (pointsLeft, point, pointKind) = (pointsLeft - 1, blankPoint, kind)
    func attribute(_ name: String) throws -> String {
      if let value = attributes[name] { return value }
      if let other = attributes.first(where: { GPXElement.Name($0.key).local == name }) {
        return other.value
      }
      throw RouteError("<\(element.name)> has no \(name) attribute.")
    }
    try check(element) {
      try GPXField.latitude.read(attribute("lat"), into: &point)
      try GPXField.longitude.read(attribute("lon"), into: &point)
      guard point.coordinate.isValid else {
        throw RouteError(Coordinate.advice(on: point.coordinate))
      }
    }
    return .point
  }

  private func extensionField(_ name: String) -> GPXElement.Role {
    GPXField.extensions[name].map { .field($0, isExtension: true) } ?? .other
  }

  /// Gives an error its line. Only that of a track point ends the reading, since a track is used.
  private func check(_ element: GPXElement, _ body: () throws -> Void) throws {
    do {
      try body()
    } catch let error as RouteError {
      let error = RouteError(error.reason, line: element.line)
      if pointKind === track { throw error }
      pointKind.error = pointKind.error ?? error
    }
  }
}
