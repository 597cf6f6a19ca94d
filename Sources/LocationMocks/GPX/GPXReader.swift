import Foundation

/// Collects the points of a GPX 1.0 or 1.1 file. See https://www.topografix.com/gpx.asp.
struct GPXReader {
  static let pointLimit = 5_000_000
  private static let depthLimit = 1000

  /// The points of one kind. What is wrong with them counts only if they are the ones used.
  private final class Points {
    var draft = RouteDraft()
    var error: RouteError?
  }

  private let track = Points()
  private let route = Points()
  private let waypoints = Points()
  private var pointsLeft: Int
  private var isFromOsmAnd = false
  private var startsSegment = false

  private let blankPoint = RouteDraft.blankPoint(at: Coordinate(latitude: .nan, longitude: .nan))
  private var point: Location
  private var pointKind: Points

  private(set) var root: GPXElement?
  /// The innermost element that is open.
  private(set) var current: GPXElement?
  /// The text so far, while a field is open.
  private var text: String?

  var isComplete: Bool { root != nil && current == nil }

  /// Returns the track points; with none, the route points; with none, the waypoints.
  static func points(in file: Data, limit: Int = pointLimit) throws -> RouteDraft {
    try GPXFile.checkStart(of: file)
    let reader = try GPXParser.read(PlainXML(file)) { GPXReader(limit: limit) }
    for points in [reader.track, reader.route, reader.waypoints] {
      if let error = points.error { throw error }
      if !points.draft.locations.isEmpty { return points.draft }
    }
    throw RouteError(
      "The file has no points: no <trkpt>, <rtept> or <wpt>.", line: reader.root?.line)
  }

  private init(limit: Int) {
    (pointsLeft, point, pointKind) = (limit, blankPoint, track)
  }

  mutating func open(_ name: GPXElement.Name, attributes: [String: String], line: Int) throws {
    guard let parent = current else { return try openDocument(name, attributes, line: line) }
    guard parent.depth < Self.depthLimit else {
      throw RouteError("Elements are nested more than 1000 deep.", line: line)
    }
    let role = try role(of: name, in: parent, line: line)
    current = GPXElement(name, as: role, line: line, in: parent)
    switch role {
    case .group: startsSegment = true
    case .point: try startPoint(name, attributes, line: line)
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
        if !isExtension { try refusePoint(error, line: element.line) }
      }
    case .point:
      let isWaypoint = pointKind === waypoints
      pointKind.draft.append(point, startsSegment: startsSegment && !isWaypoint)
      if !isWaypoint { startsSegment = false }
    default: break
    }
  }

  private func role(of name: GPXElement.Name, in parent: GPXElement, line: Int) throws
    -> GPXElement.Role
  {
    switch parent.role {
    case .group:
      switch name.local {
      case "trkpt", "rtept", "wpt": return .point
      case "trk", "trkseg", "rte": return .group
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
        throw RouteError("<\(name)> starts before the one before it is closed.", line: line)
      }
      return name.local == "extensions" ? .extensions : .other
    case .extensions where name.local == "trackpointextension": return .garminExtension
    case .extensions: return extensionField(name.prefix + name.local)
    case .garminExtension: return extensionField(name.local)
    case .field, .other: return .other
    }
  }

  private mutating func openDocument(
    _ name: GPXElement.Name, _ attributes: [String: String], line: Int
  ) throws {
    guard name.local == "gpx" else {
      throw RouteError("This is not GPX: it starts with <\(name)>, not <gpx>.", line: line)
    }
    root = GPXElement(name, as: .group, line: line, in: nil)
    current = root
    isFromOsmAnd = attributes["creator"]?.lowercased().hasPrefix("osmand") == true
  }

  private mutating func startPoint(
    _ name: GPXElement.Name, _ attributes: [String: String], line: Int
  ) throws {
    guard pointsLeft > 0 else {
      throw RouteError(
        "The file has more than 5 million points. Use a part of the track.", line: line)
    }
    pointsLeft -= 1
    point = blankPoint
    pointKind = name.local == "trkpt" ? track : name.local == "rtept" ? route : waypoints
    func attribute(_ key: String) throws -> String {
      if let value = attributes[key] { return value }
      if let other = attributes.first(where: { GPXElement.Name($0.key).local == key }) {
        return other.value
      }
      throw RouteError("<\(name)> has no \(key) attribute.")
    }
    do {
      try GPXField.latitude.read(attribute("lat"), into: &point)
      try GPXField.longitude.read(attribute("lon"), into: &point)
      guard point.coordinate.isValid else {
        throw RouteError(Coordinate.advice(on: point.coordinate))
      }
    } catch let error as RouteError {
      try refusePoint(error, line: line)
    }
  }

  private func extensionField(_ name: String) -> GPXElement.Role {
    GPXField.extensions[name].map { .field($0, isExtension: true) } ?? .other
  }

  /// Gives an error its line. Only that of a track point ends the reading, since a track is used.
  private func refusePoint(_ cause: RouteError, line: Int) throws {
    let error = RouteError(cause.reason, line: line)
    if pointKind === track { throw error }
    pointKind.error = pointKind.error ?? error
  }
}
