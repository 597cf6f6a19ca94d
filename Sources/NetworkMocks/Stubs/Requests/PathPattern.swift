/// The path of a URL pattern, with `:parameters`, `*` and `**`.
struct PathPattern: Sendable {
  enum Segment: Sendable {
    case text(Glob)
    /// `:name`, perhaps followed by fixed text as in `:id.json`.
    case parameter(name: String, suffix: String)
    /// `**`
    case anyDepth

    var literal: String? {
      if case .text(let glob) = self { glob.literal } else { nil }
    }

    var isAnyDepth: Bool {
      if case .anyDepth = self { true } else { false }
    }

    var text: String {
      switch self {
      case .text(let glob): glob.text
      case .parameter(let name, let suffix): ":" + name + suffix
      case .anyDepth: "**"
      }
    }

    func matches(_ text: String) -> Bool {
      switch self {
      case .text(let glob): glob.matches(text)
      case .parameter(_, let suffix): text.hasSuffix(suffix) && text != suffix
      case .anyDepth: true
      }
    }
  }

  let segments: [Segment]
  /// The only path that matches, if there is just one.
  private let literal: [String]?

  init(segments: [Segment]) {
    let literals = segments.compactMap { $0.literal }
    self.segments = segments
    literal = literals.count == segments.count ? literals : nil
  }

  static let any = PathPattern(segments: [.anyDepth])

  func matches(_ path: [String]) -> Bool {
    if let literal { return literal == path }
    return Glob.match(segments, path, isStar: \.isAnyDepth) { $0.matches($1) }
  }

  /// The values that a matching path gives the parameters.
  func parameters(in path: [String]) -> [String: String] {
    var values: [String: String] = [:]
    _ = Glob.match(segments, path, isStar: \.isAnyDepth) { segment, text in
      if case .parameter(let name, let suffix) = segment {
        values[name] = String(text.dropLast(suffix.count))
      }
      return segment.matches(text)
    }
    return values
  }

  /// Why a path does not match, and how far it is from matching.
  func difference(from path: [String]) -> Difference {
    let fixed = segments.prefix { !$0.isAnyDepth }
    let wrong = zip(fixed, path).enumerated().filter { !$1.0.matches($1.1) }
    let distance =
      wrong.reduce(0) { $0 + Difference.distance($1.element.0.text, $1.element.1) }
      + 4 * abs(segments.count - path.count)
    if let (index, (segment, text)) = wrong.first {
      return Difference(
        "Path segment \(index + 1) is \(text.quoted).", expected: segment.text.quoted,
        weight: 4 + distance)
    }
    let pattern = "/" + segments.map(\.text).joined(separator: "/")
    return Difference(
      "The path is \(("/" + path.joined(separator: "/")).quoted).", expected: pattern.quoted,
      weight: 4 + distance)
  }
}

extension PathPattern {
  init(parsing raw: [ArraySlice<UInt8>]) throws {
    var names: Set<String> = []
    let segments: [Segment] = try raw.map { bytes in
      if bytes.elementsEqual("**".utf8) { return .anyDepth }
      guard bytes.first == UInt8(ascii: ":") else { return .text(Glob(bytes)) }
      let name = bytes.dropFirst().prefix {
        $0.isLetter || $0.isDigit || $0 >= 0x80 || "_-".utf8.contains($0)
      }
      guard !name.isEmpty else {
        throw Misuse("A path parameter has no name. Write :id, or %3A for a colon.")
      }
      guard names.insert(name.text).inserted else {
        throw Misuse("It has two path parameters named \(name.text.quoted).")
      }
      return .parameter(name: name.text, suffix: bytes[name.endIndex...].percentDecoded())
    }
    self.init(segments: segments)
  }
}
