import Foundation

/// Collects the points of a GPX 1.0 or 1.1 file. See https://www.topografix.com/gpx.asp.
struct GPXReader {
  static let pointLimit = 5_000_000

  private var scanner: XMLScanner
  private var trackPoints = RouteDraft()
  private var routePoints = RouteDraft()
  private var waypoints = RouteDraft()
  private var pointsLeft: Int
  private var startsSegment = false
  /// The text of the field being read. It is kept to save an allocation for each field.
  private var text: [UInt8] = []

  /// Returns the track points; with none, the route points; with none, the waypoints.
  static func points(in data: Data, limit: Int = pointLimit) throws -> RouteDraft {
    try GPXFile.narrowed(data).withUnsafeBytes { (raw: UnsafeRawBufferPointer) in
      var reader = GPXReader(scanner: XMLScanner(raw.bindMemory(to: UInt8.self)), pointsLeft: limit)
      // Pages that stay empty cost nothing, while growing would copy all the points, many times.
      reader.trackPoints.locations.reserveCapacity(min(raw.count / 50, limit))
      return try reader.readDocument()
    }
  }

  private init(scanner: XMLScanner, pointsLeft: Int) {
    self.scanner = scanner
    self.pointsLeft = pointsLeft
  }

  private mutating func readDocument() throws -> RouteDraft {
    switch try scanner.next() {
    case .open(let name) where XMLName(name).local.matches("gpx"): break
    case .open(let name):
      throw error("This is not GPX: it starts with <\(name.excerpt)>, not <gpx>.")
    case .text: throw error("This is not GPX: it starts with text, not <gpx>.")
    case .close, nil: throw RouteError("The file is empty.", line: 1)
    }
    let root = scanner.tokenStart
    try readContents()
    guard try scanner.next() == nil else {
      throw error("The file goes on after </gpx>. Keep one document in a file.")
    }
    guard
      let points = [trackPoints, routePoints, waypoints].first(where: { !$0.locations.isEmpty })
    else {
      throw scanner.error("The file has no points: no <trkpt>, <rtept> or <wpt>.", at: root)
    }
    return points
  }

  private mutating func readContents() throws {
    while scanner.depth > 0, let token = try scanner.next() {
      guard case .open(let tag) = token else { continue }
      let name = XMLName(tag)
      if name.local.matches("trkpt") {
        trackPoints.append(try readPoint(name), startsSegment: startsSegment)
        startsSegment = false
      } else if name.local.matches("rtept") {
        routePoints.append(try readPoint(name), startsSegment: startsSegment)
        startsSegment = false
      } else if name.local.matches("wpt") {
        waypoints.append(try readPoint(name), startsSegment: false)
      } else if name.local.matches("trk") || name.local.matches("trkseg")
        || name.local.matches("rte")
      {
        startsSegment = true
      } else {
        try readElement(keepingText: false)
      }
    }
  }

  private mutating func readPoint(_ name: XMLName) throws -> Location {
    guard pointsLeft > 0 else {
      throw error("The file has more than 5 million points. Use a part of the track.")
    }
    pointsLeft -= 1
    var point = RouteDraft.blankPoint(at: try readCoordinate(of: name))
    let depth = scanner.depth
    while scanner.depth >= depth, let token = try scanner.next() {
      guard case .open(let tag) = token else { continue }
      let child = XMLName(tag)
      let start = scanner.tokenStart
      if child.local.matches(name.local) {
        throw error("<\(tag.excerpt)> starts before the one before it is closed.")
      }
      // With another prefix it belongs to an extension, and may mean something else.
      let field = child.prefix.matches(name.prefix) ? GPXField(child.local) : nil
      try readElement(keepingText: field != nil)
      if let field, let problem = text.withUnsafeBufferPointer({ field.read($0, into: &point) }) {
        throw scanner.error(problem, at: start)
      }
    }
    return point
  }

  private mutating func readCoordinate(of point: XMLName) throws -> Coordinate {
    var (latitude, longitude): (Double?, Double?)
    while let (name, value) = try scanner.nextAttribute() {
      let local = XMLName(name).local
      if local.matches("lat") { latitude = try degrees(value, "latitude") }
      if local.matches("lon") { longitude = try degrees(value, "longitude") }
    }
    guard let latitude, let longitude else {
      throw error("<\(point.local.excerpt)> has no \(latitude == nil ? "lat" : "lon") attribute.")
    }
    let coordinate = Coordinate(latitude: latitude, longitude: longitude)
    guard coordinate.isValid else { throw error(Coordinate.advice(on: coordinate)) }
    return coordinate
  }

  private func degrees(_ text: Bytes, _ name: StaticString) throws -> Double {
    guard let value = XMLText.parse(text, with: GPXNumber.parse), value.isFinite else {
      throw error(XMLText.complaint(about: text, as: name, expecting: "a number of degrees"))
    }
    return value
  }

  /// Reads to the end of the element that was just opened.
  private mutating func readElement(keepingText: Bool) throws {
    text.removeAll(keepingCapacity: true)
    let depth = scanner.depth
    while scanner.depth >= depth, let token = try scanner.next() {
      if keepingText, case .text(let piece) = token { text.append(contentsOf: piece) }
    }
  }

  private func error(_ reason: String) -> RouteError {
    scanner.error(reason, at: scanner.tokenStart)
  }
}

/// A name such as `gpx:trkpt`, split at its colon.
private struct XMLName {
  let prefix: Bytes
  let local: Bytes

  init(_ name: Bytes) {
    var start = name.count
    while start > 0, !name[start - 1].is(":") { start -= 1 }
    (prefix, local) = (name.part(0..<start), name.part(start..<name.count))
  }
}
