/// Builds an SVG document that needs no other file. All text goes through `text`, which masks its
/// secrets and escapes it.
struct Canvas {
  typealias Point = (x: Int, y: Int)

  /// Longer text is cut.
  private static let characterLimit = 150

  /// From back to front.
  private var (bands, lines, marks) = ([String](), [String](), [String]())
  private var right = 0

  /// In a monospaced font of 12 points, a character is at most about 7.3 wide.
  static func width(ofCharacters count: Int) -> Int { (count * 73 + 9) / 10 }

  /// Characters of East Asian scripts, and emoji, take the room of two.
  static func width(of text: String) -> Int {
    let shown = text.prefix(characterLimit)
    let wide = shown.filter { $0.unicodeScalars.contains { $0.value >= 0x2E80 } }
    return width(ofCharacters: shown.count + wide.count)
  }

  /// `y` is the middle of the line.
  mutating func text(
    _ text: String, x: Int, y: Int, color: String, isBold: Bool = false, isCentered: Bool = false
  ) {
    let style =
      (isBold ? #" font-weight="bold""# : "") + (isCentered ? #" text-anchor="middle""# : "")
    marks.append(
      #"<text x="\#(x)" y="\#(y + 4)" fill="\#(color)"\#(style)>\#(Self.content(text))</text>"#)
    right = max(right, x + Self.width(of: text))
  }

  mutating func dot(x: Int, y: Int, color: String, isFilled: Bool) {
    let fill = isFilled ? color : "#ffffff"
    marks.append(
      #"<circle cx="\#(x)" cy="\#(y)" r="4" fill="\#(fill)" stroke="\#(color)" stroke-width="2"/>"#)
  }

  mutating func line(from start: Point, to end: Point, color: String, width: Int) {
    let line =
      #"<path d="M\#(start.x) \#(start.y)L\#(end.x) \#(end.y)" stroke="\#(color)" stroke-width="\#(width)"/>"#
    // A thin line is a guide, and goes behind the others.
    lines.insert(line, at: width == 1 ? 0 : lines.count)
  }

  /// A stripe across the whole picture, whose middle is at `y`.
  mutating func band(y: Int, height: Int, color: String) {
    bands.append(
      #"<rect y="\#(y - height / 2)" width="100%" height="\#(height)" fill="\#(color)"/>"#)
  }

  mutating func rule(y: Int, color: String) { band(y: y, height: 1, color: color) }

  func document(title: String, height: Int, margin: Int) -> String {
    let width = right + margin
    return """
      <svg xmlns="http://www.w3.org/2000/svg" width="\(width)" height="\(height)" \
      viewBox="0 0 \(width) \(height)" font-family="Menlo, 'DejaVu Sans Mono', monospace" font-size="12">
      <title>\(Self.content(title))</title>
      <rect width="100%" height="100%" fill="#ffffff"/>
      \((bands + lines + marks).joined(separator: "\n"))
      </svg>

      """
  }

  /// It is masked before it is cut, since half of a secret may not look like one.
  private static func content(_ text: String) -> String {
    let masked = SecretScanner.masked(text)
    let shown = masked.count > characterLimit ? masked.prefix(characterLimit - 1) + "…" : masked
    return shown.unicodeScalars.map { scalar in
      switch scalar {
      case "&": "&amp;"
      case "<": "&lt;"
      case ">": "&gt;"
      // XML has no way to write most of these.
      case ..<" ", "\u{FFFE}", "\u{FFFF}": " "
      default: String(scalar)
      }
    }.joined()
  }
}
