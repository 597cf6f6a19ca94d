/// Text in which `*` stands for any run of characters.
struct Glob: Sendable {
  /// The decoded text around the stars.
  private let pieces: [String]

  /// Reads percent-encoded text, so that `%2A` is a star that stands for itself.
  init(_ bytes: ArraySlice<UInt8>, plusIsSpace: Bool = false) {
    pieces = bytes.split(separator: UInt8(ascii: "*"), omittingEmptySubsequences: false)
      .map { $0.percentDecoded(plusIsSpace: plusIsSpace) }
  }

  init(pieces: [String]) {
    self.pieces = pieces
  }

  /// The only text that matches, if there is no star.
  var literal: String? { pieces.count == 1 ? pieces.first : nil }

  var text: String { pieces.joined(separator: "*") }

  func matches(_ text: String) -> Bool {
    if let literal { return literal == text }
    let pattern = Array(pieces.map { $0.utf8.map(Optional.some) }.joined(separator: [nil]))
    return Self.match(pattern, Array(text.utf8), isStar: { $0 == nil }, accepts: { $0 == $1 })
  }

  /// Matches a list in which a star takes any number of elements.
  ///
  /// Only the latest star is ever retried, so no pattern takes exponential time.
  static func match<Token, Element>(
    _ pattern: [Token], _ elements: [Element], isStar: (Token) -> Bool,
    accepts: (Token, Element) -> Bool
  ) -> Bool {
    var (token, element) = (0, 0)
    var retry: (token: Int, element: Int)?
    while element < elements.count {
      if token < pattern.count, isStar(pattern[token]) {
        token += 1
        retry = (token, element)
      } else if token < pattern.count, accepts(pattern[token], elements[element]) {
        (token, element) = (token + 1, element + 1)
      } else if let last = retry {
        (token, element) = (last.token, last.element + 1)
        retry = (token, element)
      } else {
        return false
      }
    }
    return pattern[token...].allSatisfy(isStar)
  }
}
