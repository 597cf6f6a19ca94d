/// The secrets that have been found so far, so that their copies are found too.
package struct KnownSecrets {
  /// The secrets that are too distinctive to occur by chance. `lengths` indexes their lengths by
  /// their first two bytes, to make the search fast.
  private var distinct: Set<ArraySlice<UInt8>> = []
  private var lengths: [Set<Int>?] = []
  /// The secrets that could occur by chance, such as words and small numbers. The value is true if
  /// a copy is doubtful whatever its name.
  private var common: [ArraySlice<UInt8>: Bool] = [:]

  /// - Parameter isCookie: A cookie often holds an ordinary value, such as a language or a region.
  package mutating func add(_ finding: SecretScanner.Occurrence, isCookie: Bool) {
    let secret = finding.text[...]
    let isWord = secret.allSatisfy(\.isLetter) || secret.allSatisfy(\.isDigit)
    guard ValueTraits(secret).isRandom || !isCookie && secret.count >= (isWord ? 12 : 6) else {
      // Copies of a value that the test has named with `adding` are not made doubtful. Otherwise
      // answering one question would raise new ones.
      let isAsked = !isCookie && finding.meaning == .certain
      if secret.count >= 4 { common[secret] = isAsked || common[secret] == true }
      return
    }
    if lengths.isEmpty { lengths = Array(repeating: nil, count: 1 << 16) }
    distinct.insert(secret)
    let start = Int(secret[0]) << 8 | Int(secret[1])
    lengths[start] = (lengths[start] ?? []).union([secret.count])
  }

  func mayHave(_ value: ArraySlice<UInt8>) -> Bool { !common.isEmpty && common[value] != nil }

  /// The verdict on a value that equals one of the secrets that could occur by chance. Nil if that
  /// says nothing about it.
  func verdict(on value: ArraySlice<UInt8>, under meaning: SecretRules.Meaning)
    -> SecretRules.Verdict?
  {
    guard let isAsked = common[value] else { return nil }
    return meaning >= .possible ? .secret : isAsked ? .doubtful : nil
  }

  func copies(in bytes: [UInt8]) -> [SecretScanner.Occurrence] {
    guard !distinct.isEmpty else { return [] }
    var (found, index) = ([SecretScanner.Occurrence](), 0)
    func isInWord(_ index: Int) -> Bool {
      bytes.indices.contains(index) && (bytes[index].isLetter || bytes[index].isDigit)
    }
    while index + 1 < bytes.count {
      defer { index += 1 }
      guard let candidates = lengths[Int(bytes[index]) << 8 | Int(bytes[index + 1])] else {
        continue
      }
      for length in candidates
      where index + length <= bytes.count && distinct.contains(bytes[index..<index + length]) {
        // A short secret turns up inside other words by chance.
        guard length >= 12 || !isInWord(index - 1) && !isInWord(index + length) else { continue }
        found.append(
          .init(range: index..<index + length, text: Array(bytes[index..<index + length])))
      }
    }
    return found
  }
}
