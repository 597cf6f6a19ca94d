import Foundation

/// Any property list. `PropertyListSerialization` would do, but it crashes on some damaged ones.
enum PropertyList: Codable {
  case value(any Encodable)
  case array([PropertyList])
  case dictionary([String: PropertyList])

  private static let depthLimit = 32
  private static let valueTypes: [any (Codable & Sendable).Type] = [
    String.self, Bool.self, Int64.self, Double.self, Data.self, Date.self,
  ]
  /// A list can name one part many times, and so grow far beyond its size.
  @TaskLocal private static var bytesLeft = Locked(0)

  /// A binary property list as XML, or nil if it cannot be read.
  static func xml(from binary: Data) -> Data? {
    let encoder = PropertyListEncoder()
    encoder.outputFormat = .xml
    return try? $bytesLeft.bind(Locked(binary.count * 64)) {
      try encoder.encode(PropertyListDecoder().decode(Self.self, from: binary))
    }
  }

  init(from decoder: any Decoder) throws {
    let path = decoder.codingPath
    guard path.count <= Self.depthLimit else { throw CocoaError(.propertyListReadCorrupt) }
    try Self.spend("<string></string>".utf8.count + (path.last?.stringValue.utf8.count ?? 0))
    let container = try decoder.singleValueContainer()
    if let value = Self.valueTypes.lazy.compactMap({ try? container.decode($0) }).first {
      try Self.spend((value as? String)?.utf8.count ?? (value as? Data)?.count ?? 0)
      self = .value(value)
    } else if (try? decoder.unkeyedContainer()) != nil {
      self = .array(try container.decode([Self].self))
    } else {
      self = .dictionary(try container.decode([String: Self].self))
    }
  }

  private static func spend(_ bytes: Int) throws {
    try bytesLeft.withLock { left in
      left -= bytes
      if left < 0 { throw CocoaError(.propertyListReadCorrupt) }
    }
  }

  func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    switch self {
    case .value(let value): try container.encode(value)
    case .array(let elements): try container.encode(elements)
    case .dictionary(let members): try container.encode(members)
    }
  }
}
