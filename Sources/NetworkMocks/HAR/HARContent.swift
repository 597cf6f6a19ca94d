import Foundation

/// A body as an exporter stored it. It is a class so that an entry without one stays small.
final class HARContent: Sendable {
  let text: String
  let mimeType: String?
  /// The length that the body had, if the exporter knew it.
  let size: Double?
  /// The name of a file beside the HAR file that holds the body, as Playwright writes it.
  let file: String?
  /// Whether the exporter says that it left the body out, as Firefox does.
  let isLeftOut: Bool
  private let encoding: String?
  /// Whether the text is hex, as Polly.js writes it.
  private let isBinary: Bool
  private let parameters: [Field]

  init(_ fields: KeyedDecodingContainer<HARKey>) throws {
    text = try fields.string(.text) ?? ""
    let type = try fields.string(.mimeType).map {
      $0.contains(anyOf: "\r\n") ? String($0.prefix { !$0.isNewline }) : $0
    }
    mimeType = type == "" || type == "x-unknown" ? nil : type
    size = try? fields.number(.size)
    file = text.isEmpty ? try fields.string(.file) : nil
    isLeftOut = text.isEmpty && (try? fields.string(.comment))?.contains("not included") == true
    encoding = try (fields.string(.encoding) ?? fields.string(.customEncoding))?.lowercased()
    isBinary = fields.json(.isBinary) == .bool(true)
    parameters = text.isEmpty ? try fields.fields(.params) : []
  }

  enum Stored {
    case text(String)
    /// Bytes that may or may not have been decompressed.
    case bytes(Data)
    /// The chunks that were on the wire, joined.
    case wire(Data)
  }

  /// Undoes the way in which the body was stored.
  ///
  /// - Parameter field: The content's own place in its entry, for a `HARFault`.
  func stored(in har: HARFile, at field: String, isCompressed: Bool) throws -> Stored {
    if let result = file.flatMap({ har.sideFiles[$0] }) {
      return .bytes(try HARFault.blaming(field + "._file") { try result.get() })
    }
    let isBase64 = encoding == "base64"
    let isHex = isBinary || encoding == "hex" || isCompressed && isUnmarkedHexList(in: har)
    guard isBase64 || isHex else {
      if let encoding, !["", "utf-8", "utf8", "identity"].contains(encoding) {
        throw HARFault(
          field + ".encoding",
          "\(encoding.quoted) is not an encoding that HAR knows. Only \"base64\" is.")
      }
      let form = parameters.map { "\($0.name)=\($0.value)" }.joined(separator: "&")
      return .text(text.isEmpty ? form : text)
    }
    func decode(_ text: String) throws -> Data {
      guard let data = isBase64 ? Data(base64Encoded: text) : Data(hex: text),
        !isBase64 || isCompressed || !isPlainWord(decodingTo: data)
      else {
        throw HARFault(field + ".text", "It is not valid \(isBase64 ? "base64" : "hex").")
      }
      return data
    }
    guard text.hasPrefix("["),
      let chunks = try? JSONDecoder().decode([String].self, from: Data(text.utf8))
    else { return .bytes(try decode(text)) }
    return .wire(try chunks.reduce(into: Data()) { $0 += try decode($1) })
  }

  /// The oldest Polly.js does not mark its lists. Of the codings, only gzip shows in the bytes.
  private func isUnmarkedHexList(in har: HARFile) -> Bool {
    guard har.creator == "Polly.JS" else { return text.hasPrefix(#"["1f8b"#) }
    return text.hasPrefix(#"[""#) && text.utf8.allSatisfy(#"[",]0123456789abcdef"#.utf8.contains)
  }

  /// A body such as `true` or `OK` that is wrongly marked as base64 decodes too, but not to text.
  private func isPlainWord(decodingTo data: Data) -> Bool {
    guard size == Double(text.utf8.count), data.count < 64, let type = mimeType?.lowercased(),
      type.hasPrefix("text/") || type.contains("json")
    else { return false }
    return String(data: data, encoding: .utf8) == nil || data.base64EncodedString() != text
  }
}

extension Data {

  fileprivate init?(hex text: String) {
    let digits = Array(text.utf8)
    let bytes = stride(from: 0, to: digits.count - 1, by: 2).compactMap {
      UInt8(digits[$0...$0 + 1].text, radix: 16)
    }
    guard bytes.count * 2 == digits.count else { return nil }
    self.init(bytes)
  }
}
