import Foundation

/// The properties of a value's text that hint at whether it is a secret, regardless of its name.
package struct ValueTraits {
  /// Longer text is content, such as an image, and only its start is looked at.
  static let lengthLimit = 1024
  /// A random value of such a length is doubtful under any name.
  static let longLengths = 20..<lengthLimit

  let text: String

  package init(_ value: ArraySlice<UInt8>) { text = value.prefix(Self.lengthLimit).text }

  /// Whether it is one piece of text that is too irregular to be words, a date, a path or a file.
  package var isRandom: Bool {
    guard text.utf8.count >= 12, Set(text.utf8).count >= 6, has(#"^[!-~&&[^{}<>",;\&=]]++=*$"#),
      !isPath,
      !has(#"://|@[\w-]+\.\w|^\d{4}-\d\d-\d\d(?:T|$)|\.(?:[a-z]{2,4}|mp[34])$"#)
    else { return false }
    let pieces = Array(text.utf8).split { !$0.isLetter && !$0.isDigit }
    let (noise, all) = (pieces.map(Self.noise).reduce(0, +), pieces.joined().count)
    // A UUID may by chance have too many plain numbers in it, and is random all the same.
    return noise >= 10 && noise * 2 > all || has(#"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"#)
  }

  /// How many of these letters and digits are not part of a word or a number.
  private static func noise(in piece: ArraySlice<UInt8>) -> Int {
    var runs: [[UInt8]] = []
    for byte in piece {
      let last = runs.last?.last ?? 0
      let isNewRun = last == 0 || last.isDigit != byte.isDigit || last > 0x60 && byte < 0x60
      if isNewRun { runs.append([byte]) } else { runs[runs.count - 1].append(byte) }
    }
    let numbers = runs.count { $0[0].isDigit }
    return runs.reduce(0) { sum, run in
      let (vowels, capitals) = (
        run.count { "aeiouy".utf8.contains($0 | 0x20) }, run.count { $0 < 0x60 }
      )
      // If there are several numbers, a run of letters in one case too often looks like a word by
      // chance.
      let isCased = capitals == 1 || numbers <= 1 && (capitals == 0 || capitals == run.count)
      let isWord = (4...14).contains(run.count) && isCased && vowels >= (run.count + 2) / 4
      let isOrdinary = run[0].isDigit ? numbers == 1 : isWord || piece.count <= 3
      return isOrdinary ? sum : sum + run.count
    }
  }

  var isLongAndRandom: Bool { Self.longLengths.contains(text.utf8.count) && isRandom }

  /// Whether it is made up like `tok-abc` or `abc123`, and is not a word, number, date, path or
  /// sentence.
  var isTokenLike: Bool {
    text.utf8.count >= 6 && has(#"^(?![\d.:TZ+-]+$|[A-Za-z]{1,11}$)[\w.~+/=-]+$"#) && !isPath
  }

  /// Whether it is a word with the capital and the digit that rules for passwords ask for.
  var isLikePassword: Bool { has(#"^(?=.*\d)(?=.*[A-Z][a-z]{3})[\w!#$%&*?@]{8,32}$"#) }

  /// Whether it has a form that IDs and hashes have: a UUID, hex, or `cus_…` with a type's prefix.
  var isIdentifier: Bool {
    has(#"^(?:(?:(?:0x)?[\da-fA-F]++|[A-Za-z]{1,12}+|[a-z]{1,5}+\d)(?:[-_.:~/]++|$))++$"#)
      || has(#"^(?!live|test|prod|sk|pat|key|tok|api|sec)[a-z:]{2,20}[_:-][A-Za-z\d]{10,32}$"#)
  }

  /// Whether it describes a value or stands in for one, as `required` and `****` do.
  var isPlaceholder: Bool {
    has(
      #"(?i)^(?:true|false|null|none|yes|no|on|off|string|required|invalid|read|write|redacted)$"#)
      || has(#"^[01]$|^[*•xX.]+$|^(?:\$?\{|<|\[)[^"]*[\]}>]$"#)
  }

  /// Whether it looks like a path. Base64 has slashes too, but no dots, and rarely begins with a
  /// word or a port.
  var isPath: Bool {
    text.utf8.contains(0x2F) && has(#"\.|^(?:[a-z_-]{3,}|\d{2,5})/|^/[\w-]{0,16}/"#)
  }

  /// A description that helps the user to recognize the value without revealing it, such as "32 hex
  /// digits".
  package var shape: String {
    if isUUID { return "a UUID" }
    let noun =
      has(#"^\d+$"#)
      ? "digit" : has(#"^\p{L}+$"#) ? "letter" : has(#"^[\da-f]+$"#) ? "hex digit" : "character"
    return Wording.count(text.count, isRandom ? "random \(noun)" : noun)
      + (text.utf8.count < Self.lengthLimit ? "" : " or more")
  }

  package var isUUID: Bool { UUID(uuidString: text) != nil }

  package func has(_ pattern: String) -> Bool {
    text.range(of: pattern, options: .regularExpression) != nil
  }
}

extension ArraySlice<UInt8> {
  package var text: String { String(decoding: self, as: UTF8.self) }
}
