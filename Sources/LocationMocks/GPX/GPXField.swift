import Foundation

/// A value of a GPX point that a fix has use for. The raw value is its name in messages.
enum GPXField: String {
  case latitude, longitude, elevation, time, speed, course, hdop, vdop
  case horizontalAccuracy, verticalAccuracy
  /// OsmAnd's `hdop`, which is in metres.
  case accuracy

  /// The children of a point.
  static let children: [String: GPXField] = [
    "ele": .elevation, "time": .time, "speed": .speed, "course": .course, "hdop": .hdop,
    "vdop": .vdop,
  ]

  /// What Apple Health, OsmAnd and OpenTracks write in `<extensions>`, and Garmin and OpenTracks in
  /// `<TrackPointExtension>`, where the prefix does not count.
  ///
  /// Other prefixes are left alone, since their speed may be in another unit.
  static let extensions: [String: GPXField] = [
    "speed": .speed, "course": .course, "hacc": .horizontalAccuracy, "vacc": .verticalAccuracy,
    "osmand:speed": .speed, "osmand:bearing": .course,
    "accuracy_horizontal": .horizontalAccuracy, "accuracy_vertical": .verticalAccuracy,
    "opentracks:accuracy_horizontal": .horizontalAccuracy,
    "opentracks:accuracy_vertical": .verticalAccuracy,
  ]

  /// Stores the field in a point. An empty field and NaN mean that it is missing.
  func read(_ text: String, into point: inout Location) throws {
    guard let value = try parse(text) ?? parseLoosely(text) else { return }
    switch self {
    case .latitude: point.coordinate.latitude = value
    case .longitude: point.coordinate.longitude = value
    case .time: point.timestamp = Date(timeIntervalSinceReferenceDate: value)
    case .elevation: point.altitude = value
    case .speed where value >= 0: point.speed = value
    case .course where value >= 0: point.course = value.truncatingRemainder(dividingBy: 360)
    case .hdop where value > 0 && point.horizontalAccuracy == RouteDraft.typicalAccuracy:
      point.horizontalAccuracy *= value
    case .vdop where value > 0 && point.verticalAccuracy == RouteDraft.typicalAccuracy:
      point.verticalAccuracy *= value
    case .accuracy where value > 0: point.horizontalAccuracy = value
    // A negative accuracy is Core Location's mark of a value that is not valid.
    case .horizontalAccuracy where value != 0: point.horizontalAccuracy = value
    case .verticalAccuracy where value != 0: point.verticalAccuracy = value
    // Devices write -1 or 0 for what they do not know.
    default: break
    }
  }

  private func parseLoosely(_ text: String) throws -> Double? {
    let trimmed = text.trimmingCharacters(in: .whitespacesAndNewlines)
    var expected = "a number"
    switch self {
    case .latitude, .longitude: expected = "a number of degrees"
    case _ where trimmed.isEmpty: return nil
    case .time: expected = "a date such as 2024-05-17T09:30:00Z"
    case _ where Double(trimmed)?.isNaN == true: return nil
    case .elevation
    where trimmed.range(of: #"^[-+]?[1-9]\d{0,2},\d{3}$"#, options: .regularExpression) != nil:
      throw RouteError(
        "The comma in the elevation \"\(trimmed)\" could mark decimals or thousands. "
          + "Use a point for decimals, and nothing for thousands.")
    default: break
    }
    // Some locales make a writer use a decimal comma, and databases put a space before the hour.
    let standard = trimmed.replacingOccurrences(of: ",", with: ".").replacingOccurrences(
      of: " ", with: "T")
    if let value = parse(standard) { return value }
    throw RouteError("The \(rawValue) \(trimmed.excerpt.debugDescription) is not \(expected).")
  }

  private func parse(_ text: String) -> Double? {
    if case .time = self { return GPXTime.seconds(in: text) }
    // `Double.init` also reads hexadecimal.
    let hasX = text.withCString { strchr($0, 0x58) != nil || strchr($0, 0x78) != nil }
    guard !hasX, let value = Double(text), value.isFinite else { return nil }
    return value
  }
}

extension String {
  /// The text for a message, cut short if it is long.
  var excerpt: String { count > 40 ? prefix(40) + "…" : self }
}
