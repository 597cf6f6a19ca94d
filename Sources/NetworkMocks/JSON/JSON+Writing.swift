import Foundation

extension JSON: CustomStringConvertible {
  var description: String { String(decoding: data(), as: UTF8.self) }

  /// The value as UTF-8, with keys sorted.
  func data(indented: Bool = false) -> Data {
    var bytes: [UInt8] = []
    write(to: &bytes, depth: indented ? 0 : nil)
    return Data(bytes)
  }

  private func write(to bytes: inout [UInt8], depth: Int?) {
    switch self {
    case .null: bytes += "null".utf8
    case .bool(let value): bytes += "\(value)".utf8
    case .number(let text): bytes += text.utf8
    case .string(let text): Self.write(text, to: &bytes)
    case .array(let elements):
      Self.write(elements.map { (nil, $0) }, between: ("[", "]"), to: &bytes, depth: depth)
    case .object(let members):
      let sorted: [(String?, JSON)] = members.sorted { $0.key < $1.key }.map { ($0.key, $0.value) }
      Self.write(sorted, between: ("{", "}"), to: &bytes, depth: depth)
    }
  }

  private static func write(
    _ items: [(key: String?, value: JSON)], between brackets: (String, String),
    to bytes: inout [UInt8], depth: Int?
  ) {
    func lineBreak(_ depth: Int?) -> String.UTF8View {
      (depth.map { "\n" + String(repeating: "  ", count: $0) } ?? "").utf8
    }
    let inner = depth.map { $0 + 1 }
    bytes += brackets.0.utf8
    for (index, item) in items.enumerated() {
      if index > 0 { bytes += ",".utf8 }
      bytes += lineBreak(inner)
      if let key = item.key {
        write(key, to: &bytes)
        bytes += (depth == nil ? ":" : ": ").utf8
      }
      item.value.write(to: &bytes, depth: inner)
    }
    if !items.isEmpty { bytes += lineBreak(depth) }
    bytes += brackets.1.utf8
  }

  private static func write(_ text: String, to bytes: inout [UInt8]) {
    bytes += "\"".utf8
    for byte in text.utf8 {
      switch byte {
      case UInt8(ascii: "\""), UInt8(ascii: "\\"): bytes += [UInt8(ascii: "\\"), byte]
      case UInt8(ascii: "\n"): bytes += "\\n".utf8
      case UInt8(ascii: "\r"): bytes += "\\r".utf8
      case UInt8(ascii: "\t"): bytes += "\\t".utf8
      case ..<0x20: bytes += "\\u00\(byte >> 4)\(String(byte & 15, radix: 16))".utf8
      default: bytes.append(byte)
      }
    }
    bytes += "\"".utf8
  }
}
