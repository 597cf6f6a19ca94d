import Foundation

/// A recorded value in which a request may have another secret than the recording had.
struct OpenValue: Hashable, Sendable {
  /// How a request's value fills the gaps.
  struct Fit {
    /// Whether the text around the gaps is the same too.
    var isClose = true
    /// The request's secret for each stand-in.
    var secrets: [String: String] = [:]
  }

  /// Every form that a stand-in has, and the placeholder.
  private static let standIns = try? NSRegularExpression(
    pattern: #"REDACTED(?:\d{4,}x*+)?|dedac7ed[\d-]++|(?<!\d)99\d{7}(?:x++|(?!\d))"#)
  /// Recordings with no stand-ins have a zero for a secret number.
  private static let placeholders = try? NSRegularExpression(
    pattern: #"REDACTED|(?<=":)-?0(?=[,}])"#)

  private let text: String
  /// The text around the gaps.
  private var pieces: [String] = []
  /// The stand-in of each gap. The placeholder stands for anything, each time anew.
  private var gaps: [String] = []

  /// Nil if the value must be sent as it was recorded, as a stand-in from a response must.
  init?(_ text: String, in har: HARFile) {
    let hasZeros = har.isOwn && har.standInsOfApp == nil
    guard text.contains(anyOf: har.isOwn ? "R079" : "R") else { return nil }
    self.text = text
    var rest = text.startIndex
    let matches = (hasZeros ? Self.placeholders : Self.standIns)?
      .matches(in: text, range: NSRange(text.startIndex..., in: text))
    for range in (matches ?? []).compactMap({ Range($0.range, in: text) }) {
      let gap = hasZeros ? Redactor.placeholder : String(text[range])
      guard gap == Redactor.placeholder || har.standInsOfApp?.contains(gap) == true else {
        continue
      }
      pieces.append(String(text[rest..<range.lowerBound]))
      gaps.append(gap)
      rest = range.upperBound
    }
    guard !gaps.isEmpty else { return nil }
    pieces.append(String(text[rest...]))
  }

  static func hasStandIn(_ text: String) -> Bool {
    standIns?.firstMatch(in: text, range: NSRange(text.startIndex..., in: text)) != nil
  }

  /// What the value is for a pattern: each gap is the placeholder.
  var pattern: String {
    hasStandIn ? Redactor.placeholder : pieces.joined(separator: Redactor.placeholder)
  }

  private var hasStandIn: Bool { gaps.contains { $0 != Redactor.placeholder } }

  /// A secret of another shape, such as a dummy in place of a JWT, stands for the whole value.
  func fit(_ value: String) -> Fit? {
    closeFit(value) ?? (hasStandIn ? Fit(isClose: false, secrets: [text: value]) : nil)
  }

  private func closeFit(_ value: String) -> Fit? {
    guard let first = pieces.first, let last = pieces.last, value.hasPrefix(first),
      value.dropFirst(first.count).hasSuffix(last)
    else { return nil }
    var (fit, rest) = (Fit(), value.dropFirst(first.count).dropLast(last.count))
    for (index, gap) in gaps.enumerated() {
      let isLast = index == gaps.count - 1 || pieces[index + 1].isEmpty
      guard let end = isLast ? rest.endIndex..<rest.endIndex : rest.range(of: pieces[index + 1])
      else { return nil }
      if gap != Redactor.placeholder { fit.secrets[gap] = String(rest[..<end.lowerBound]) }
      rest = rest[end.upperBound...]
    }
    return fit
  }
}
