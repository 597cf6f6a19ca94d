import Foundation

extension JSON {
  /// Converts a Swift literal, in which any value may also be `Encodable`.
  init(converting value: Any?, at path: String = "$", depth: Int = 0) throws {
    guard depth <= Self.depthLimit else {
      throw Self.misuse("It nests more than \(Self.depthLimit) levels deep.", "Flatten it.")
    }
    guard let value = Self.unwrapped(value), !(value is NSNull) else {
      self = .null
      return
    }
    if let text = value as? String {
      self = .string(text)
    } else if let members = value as? [String: Any?] {
      let pairs = try members.sorted { $0.key < $1.key }.map { key, value in
        (key, try JSON(converting: value, at: "\(path).\(key)", depth: depth + 1))
      }
      self = .object(Dictionary(pairs) { first, _ in first })
    } else if let elements = value as? [Any?] {
      self = .array(
        try elements.enumerated().map { index, value in
          try JSON(converting: value, at: "\(path)[\(index)]", depth: depth + 1)
        })
    } else {
      self = try Self.scalar(value, at: path)
    }
  }

  /// The JSON that an encoder makes of a value.
  static func encode(_ value: some Encodable, with encoder: JSONEncoder?) throws -> Data {
    let sorting = JSONEncoder()
    sorting.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    do {
      return try (encoder ?? sorting).encode(value)
    } catch EncodingError.invalidValue(let number, let context)
      where number is any BinaryFloatingPoint
    {
      let keys = context.codingPath.map { key in
        key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)"
      }
      throw notFinite(number, at: "$" + keys.joined())
    } catch {
      throw misuse("Encoding it threw \(error).", "Fix its encode(to:).")
    }
  }

  private static func scalar(_ value: Any, at path: String) throws -> JSON {
    if let number = value as? any BinaryFloatingPoint, !number.isFinite {
      throw notFinite(value, at: path)
    }
    // A bare Date or Data has no one JSON form, so guessing would hide a mistake.
    if let encodable = value as? any Encodable, !(value is Date || value is Data) {
      return try JSON(parsing: encode(encodable, with: nil))
    }
    if let number = value as? NSNumber {
      guard number.doubleValue.isFinite else { throw notFinite(number.doubleValue, at: path) }
      let isBool = ["c", "B"].contains(String(cString: number.objCType))
      return isBool ? .bool(number.boolValue) : .number(number.stringValue)
    }
    throw misuse(
      "\(path) is of type \(type(of: value)).",
      "Use strings, numbers, Booleans, nil, arrays, dictionaries with string keys, or an "
        + "Encodable model.")
  }

  private static func unwrapped(_ value: Any?) -> Any? {
    guard let value else { return nil }
    let mirror = Mirror(reflecting: value)
    return mirror.displayStyle == .optional ? unwrapped(mirror.children.first?.value) : value
  }

  private static func notFinite(_ number: Any, at path: String) -> Misuse {
    misuse("\(path) is \(number).", "Use a finite number.")
  }

  private static func misuse(_ cause: String, _ fix: String) -> Misuse {
    Misuse("The value cannot be JSON. \(cause)\n\n\(fix)")
  }
}
