import Foundation

/// Google's encoded polyline format.
///
/// Each number is the change from the last point, zigzag-coded, in groups of five bits with the
/// lowest first. A group has 32 added if another follows, and 63 to make it printable.
enum Polyline {
  static func decode(_ text: String, precision: Int) throws -> [Coordinate] {
    guard (1...9).contains(precision) else {
      throw RouteError("The precision must be from 1 to 9 decimals, not \(precision).")
    }
    let changes = try numbers(in: text.trimmingCharacters(in: padding))
    let scale = pow(10, Double(precision))
    var (latitude, longitude) = (0.0, 0.0)
    return try stride(from: 0, to: changes.count, by: 2).map { index in
      latitude += changes[index]
      longitude += changes[index + 1]
      let coordinate = Coordinate(latitude: latitude / scale, longitude: longitude / scale)
      guard coordinate.isValid else {
        throw RouteError(
          "Point \(index / 2 + 1) of the polyline is \(coordinate), which is not on Earth. "
            + "If it was encoded with more than \(precision) decimals, pass that as the precision.")
      }
      return coordinate
    }
  }

  private static let padding = CharacterSet.whitespacesAndNewlines.union(["\u{FEFF}"])

  private static func numbers(in text: String) throws -> [Double] {
    var numbers: [Double] = []
    var (bits, shift): (Int64, Int64) = (0, 0)
    for (offset, scalar) in text.unicodeScalars.enumerated() {
      guard (63...126).contains(scalar.value) else {
        throw RouteError(
          "Character \(offset + 1) of the polyline is \(String(scalar).debugDescription). "
            + "A polyline has only the characters from \"?\" to \"~\".")
      }
      guard shift < 45 else {
        throw RouteError("The number at character \(offset + 1) of the polyline is too long.")
      }
      let group = Int64(scalar.value) - 63
      bits |= (group & 31) << shift
      shift += 5
      if group < 32 {
        numbers.append(Double(bits & 1 == 0 ? bits >> 1 : ~(bits >> 1)))
        (bits, shift) = (0, 0)
      }
    }
    guard shift == 0, numbers.count.isMultiple(of: 2) else {
      throw RouteError(
        "The polyline ends in the middle of point \(numbers.count / 2 + 1). "
          + "Check that it is whole, and that its backslashes are neither lost nor doubled.")
    }
    return numbers
  }
}
