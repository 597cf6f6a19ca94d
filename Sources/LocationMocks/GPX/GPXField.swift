import Foundation

/// The children of a GPX point that a fix has use for.
enum GPXField {
  case elevation, time, speed, course, horizontalDilution, verticalDilution

  init?(_ name: Bytes) {
    switch name.count {
    case 3 where name.matches("ele"): self = .elevation
    case 4 where name.matches("time"): self = .time
    case 4 where name.matches("hdop"): self = .horizontalDilution
    case 4 where name.matches("vdop"): self = .verticalDilution
    case 5 where name.matches("speed"): self = .speed
    case 6 where name.matches("course"): self = .course
    default: return nil
    }
  }

  /// Stores the field in a point, or returns what is wrong with it. Empty and NaN mean missing.
  func read(_ text: Bytes, into point: inout Location) -> String? {
    if text.trimmed.isEmpty { return nil }
    let parse = self == .time ? GPXTime.secondsSince1970 : GPXNumber.parse
    guard let value = XMLText.parse(text, with: parse), !value.isInfinite else {
      let expected = self == .time ? "a date such as 2024-05-17T09:30:00Z" : "a number"
      return XMLText.complaint(about: text, as: title, expecting: expected)
    }
    if self == .elevation, GPXNumber.isAmbiguous(text.trimmed) {
      return "The comma in the elevation \"\(text.trimmed.excerpt)\" could mark decimals or "
        + "thousands. Use a point for decimals, and nothing for thousands."
    }
    switch self {
    case .time: point.timestamp = Date(timeIntervalSince1970: value)
    case .elevation: point.altitude = value
    case .speed where value >= 0: point.speed = value
    case .course where value >= 0: point.course = value.truncatingRemainder(dividingBy: 360)
    case .horizontalDilution where value > 0:
      point.horizontalAccuracy = RouteDraft.typicalAccuracy * value
    case .verticalDilution where value > 0:
      point.verticalAccuracy = RouteDraft.typicalAccuracy * value
    // Devices write -1 or 0 for what they do not know.
    default: break
    }
    return nil
  }

  private var title: StaticString {
    switch self {
    case .elevation: "elevation"
    case .time: "time"
    case .speed: "speed"
    case .course: "course"
    case .horizontalDilution: "hdop"
    case .verticalDilution: "vdop"
    }
  }
}
