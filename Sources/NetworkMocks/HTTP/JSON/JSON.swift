import Foundation

/// Any JSON value, for comparing two documents.
///
/// `JSONSerialization`'s objects would confuse `true` with 1.
enum JSON: Sendable, Hashable {
  case null
  case bool(Bool)
  case number(Double)
  /// A number that a `Double` would round, such as a 64-bit identifier.
  case longNumber(Decimal)
  case string(String)
  case array([JSON])
  case object([String: JSON])

  /// How deep a value may nest. It keeps recursion well inside a thread's stack.
  static let depthLimit = 128

  init(parsing data: Data) throws {
    do {
      self = try JSON.decode(JSON.self, from: data)
    } catch {
      guard let whole = JSON.withWholeCharacters(data) else { throw error }
      self = try JSON.decode(JSON.self, from: whole)
    }
  }

  /// `JSONDecoder` traps on a malformed key in Swift 6.0, and may on Apple's systems. Where it is not
  /// known to throw, another parser reads the text first.
  static func decode<Value: Decodable>(_ type: Value.Type, from data: Data) throws -> Value {
    #if canImport(Darwin) || compiler(<6.3)
      do {
        _ = try JSONSerialization.jsonObject(with: data, options: .fragmentsAllowed)
      } catch {
        throw DecodingError.dataCorrupted(
          .init(codingPath: [], debugDescription: "It is not JSON.", underlyingError: error))
      }
    #endif
    return try JSONDecoder().decode(type, from: data)
  }

  /// Replaces the halves of characters that browsers escape, such as `\ud83d` alone, and
  /// that `JSONDecoder` refuses. Nil if there are none.
  static func withWholeCharacters(_ data: Data) -> Data? {
    guard data.range(of: Data(#"\u"#.utf8)) != nil, let text = String(data: data, encoding: .utf8)
    else { return nil }
    let half = #"(\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}"#
    var units = Array(text.utf16)
    let halves = (try? NSRegularExpression(pattern: half))?
      .matches(in: text, range: NSRange(location: 0, length: units.count))
      .filter { $0.range(at: 1).location == NSNotFound }
    guard let halves, !halves.isEmpty else { return nil }
    for match in halves {
      units.replaceSubrange(match.range.lowerBound..<match.range.upperBound, with: #"\uFFFD"#.utf16)
    }
    return Data(String(decoding: units, as: UTF16.self).utf8)
  }

  subscript(key: String) -> JSON? {
    if case .object(let members) = self { members[key] } else { nil }
  }

  var string: String? {
    if case .string(let text) = self { text } else { nil }
  }
}

extension JSON: Decodable {
  init(from decoder: any Decoder) throws {
    guard decoder.codingPath.count <= Self.depthLimit else { throw Self.tooDeep }
    let value = try decoder.singleValueContainer()
    if let scalar = try Self.scalar(in: value) {
      self = scalar
    } else if let members = try value.decode(ifItIs: [String: JSON].self) {
      self = .object(members)
    } else {
      self = .array(try value.decode([JSON].self))
    }
  }

  static var tooDeep: Misuse { Misuse("It nests more than \(depthLimit) levels deep.") }

  private static func scalar(in value: any SingleValueDecodingContainer) throws -> JSON? {
    if value.decodeNil() { return .null }
    if let text = try value.decode(ifItIs: String.self) { return .string(text) }
    guard let number = try value.decode(ifItIs: Double.self) else {
      return try value.decode(ifItIs: Bool.self).map(JSON.bool)
    }
    let exact = abs(number) < 0x1p53 ? nil : try? value.decode(Decimal.self)
    return exact.map(JSON.longNumber) ?? .number(number)
  }
}

extension SingleValueDecodingContainer {
  /// Nil for a value of another type. Text that is not JSON still throws.
  func decode<Value: Decodable>(ifItIs type: Value.Type) throws -> Value? {
    do { return try decode(type) } catch DecodingError.typeMismatch { return nil }
  }
}
