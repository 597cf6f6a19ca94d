import Foundation

/// A Swift literal to be written as JSON, in which any value may also be `Encodable`.
///
/// `JSONSerialization` takes no models, and raises an exception on a bad value.
struct JSONLiteral: Encodable {
  /// Writing takes more stack than reading: up to 5 kB for each level.
  static let depthLimit = 64

  private let value: Any?

  init(_ value: Any?) {
    self.value = Self.unwrapped(value)
  }

  func encode(to encoder: any Encoder) throws {
    guard encoder.codingPath.count <= Self.depthLimit else {
      throw JSON.unwritable("It nests more than \(Self.depthLimit) levels deep.", "Flatten it.")
    }
    var container = encoder.singleValueContainer()
    switch value {
    case let text as String: try container.encode(text)
    case let members as [String: Any?]: try container.encode(members.mapValues(Self.init))
    case let elements as [Any?]: try container.encode(elements.map(Self.init))
    // After the collections, since asking for a class bridges them whole, with no limit on depth.
    case nil, is NSNull: try container.encodeNil()
    // A bare Date or Data has no one JSON form, so guessing would hide a mistake.
    case let model as any Encodable where !(model is Date || model is Data):
      try container.encode(model)
    case let number as NSDecimalNumber where !number.decimalValue.isNaN:
      try container.encode(number.decimalValue)
    case let number as NSNumber: try container.encode(Self.native(number))
    case let other?:
      throw JSON.unwritable(
        "\(encoder.codingPath.jsonPath) is of type \(type(of: other)).",
        "Use strings, numbers, Booleans, nil, arrays, dictionaries with string keys, or an "
          + "Encodable model.")
    }
  }

  private static func native(_ number: NSNumber) -> any Encodable {
    switch String(cString: number.objCType) {
    case "c", "B": number.boolValue
    case "f": number.floatValue
    case "d": number.doubleValue
    case "Q": number.uint64Value
    default: number.int64Value
    }
  }

  private static func unwrapped(_ value: Any?) -> Any? {
    guard let value, !(value is String) else { return value }
    let mirror = Mirror(reflecting: value)
    return mirror.displayStyle == .optional ? unwrapped(mirror.children.first?.value) : value
  }
}
