/// A place in a file's tree, such as `gpx/trk/trkseg/trkpt`, and what it is to the route.
///
/// A file of a million elements has only a few such places, so each is worked out once.
final class GPXElement: CustomStringConvertible {
  enum Role {
    case group, extensions, garminExtension, other
    case point(PointKind)
    case field(GPXField, isExtension: Bool)
  }

  enum PointKind: String {
    case track = "trkpt"
    case route = "rtept"
    case waypoint = "wpt"
  }

  /// The name as the file has it.
  let name: String
  let role: Role
  /// Unowned because it keeps its children.
  unowned let parent: GPXElement?
  /// Where the latest element in this place began.
  var line = 1
  private let depth: Int
  private let isFromOsmAnd: Bool
  private var children: [String: GPXElement] = [:]

  var description: String { "<\(name.excerpt)>" }

  /// The outermost element.
  init(root name: String, creator: String?) throws {
    (self.name, role, parent, depth) = (name, .group, nil, 1)
    isFromOsmAnd = creator?.lowercased().hasPrefix("osmand") == true
    guard Self.split(name).local == "gpx" else {
      throw RouteError("This is not GPX: it starts with \(self), not <gpx>.")
    }
  }

  private init(_ name: String, in parent: GPXElement) throws {
    guard parent.depth < 1000 else { throw RouteError("Elements are nested more than 1000 deep.") }
    (self.name, self.parent) = (name, parent)
    (depth, isFromOsmAnd) = (parent.depth + 1, parent.isFromOsmAnd)
    role = try parent.role(ofChild: name)
  }

  func child(named name: String) throws -> GPXElement {
    if let known = children[name] { return known }
    let new = try GPXElement(name, in: self)
    children[name] = new
    return new
  }

  /// A name such as `gpx:trkpt`, in lower case and split after its colon.
  static func split(_ written: String) -> (prefix: String, local: String) {
    let name = written.lowercased()
    let start = name.lastIndex(of: ":").map(name.index(after:)) ?? name.startIndex
    return (String(name[..<start]), String(name[start...]))
  }

  private func role(ofChild written: String) throws -> Role {
    let (child, own) = (Self.split(written), Self.split(name))
    switch role {
    case .group:
      if let kind = PointKind(rawValue: child.local) { return .point(kind) }
      return ["trk", "trkseg", "rte"].contains(child.local) ? .group : .other
    case .point:
      // With another prefix it belongs to an extension, and may mean something else.
      guard child.prefix == own.prefix else { return .other }
      if child.local == "hdop", isFromOsmAnd { return .field(.accuracy, isExtension: false) }
      if let field = GPXField.children[child.local] { return .field(field, isExtension: false) }
      guard child.local != own.local else {
        throw RouteError("<\(written.excerpt)> starts before the one before it is closed.")
      }
      return child.local == "extensions" ? .extensions : .other
    case .extensions where child.local == "trackpointextension": return .garminExtension
    case .extensions: return Self.extensionField(child.prefix + child.local)
    case .garminExtension: return Self.extensionField(child.local)
    case .field, .other: return .other
    }
  }

  private static func extensionField(_ name: String) -> Role {
    GPXField.extensions[name].map { .field($0, isExtension: true) } ?? .other
  }
}
