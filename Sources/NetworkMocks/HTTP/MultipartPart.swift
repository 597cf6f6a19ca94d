import Foundation

/// One part of a `multipart/form-data` body.
public struct MultipartPart: Hashable, Sendable {
  /// The name of the form field.
  public let name: String
  /// The name of the uploaded file, if the part is one.
  public let filename: String?
  /// The part's own `Content-Type`.
  public let contentType: String?
  /// The part's content.
  public let data: Data

  /// The parts of a body, each with the range of its content. See RFC 7578.
  static func parse(_ body: Data, contentType: String?) -> [(part: Self, range: Range<Int>)] {
    guard let boundary = contentType?.headerParameter("boundary"), !boundary.isEmpty,
      var start = body.range(of: Data("--\(boundary)".utf8))?.upperBound
    else { return [] }
    let (delimiter, blankLine) = (Data("\r\n--\(boundary)".utf8), Data("\r\n\r\n".utf8))
    var parts: [(part: Self, range: Range<Int>)] = []
    while let next = body.range(of: delimiter, in: start..<body.endIndex) {
      defer { start = next.upperBound }
      guard let gap = body.range(of: blankLine, in: start..<next.lowerBound) else { continue }
      var headers = HeaderFields()
      for line in Array(body[start..<gap.lowerBound]).split(whereSeparator: \.isLineBreak) {
        let (name, value) = line.cut(at: ":")
        headers.append(name.text, value?.drop(while: \.isWhitespace).text ?? "")
      }
      let disposition = headers["Content-Disposition"]
      let range = gap.upperBound..<next.lowerBound
      let part = MultipartPart(
        name: disposition?.headerParameter("name") ?? "",
        filename: disposition?.headerParameter("filename"), contentType: headers["Content-Type"],
        data: Data(body[range]))
      parts.append((part, range))
    }
    return parts
  }
}
