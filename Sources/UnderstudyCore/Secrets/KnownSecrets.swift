/// The secrets that have been found so far, so that their copies are found too.
package struct KnownSecrets {
  /// Those that cannot turn up by chance, and their lengths by their first two bytes.
  private var distinct: Set<ArraySlice<UInt8>> = []
  private var lengths: [Set<Int>?] = []
  /// The others, such as words and small numbers. True if a copy under any name is doubtful.
  private var common: [ArraySlice<UInt8>: Bool] = [:]

  /// - Parameter isCookie: A cookie often holds an ordinary value, such as a language or a region.
  package mutating func add(_ finding: SecretScanner.Occurrence, isCookie: Bool) {
    let secret = finding.text[...]
    let isWord = secret.allSatisfy(\.isLetter) || secret.allSatisfy(\.isDigit)
    guard ValueLooks(secret).isRandom || !isCookie && secret.count >= (isWord ? 12 : 6) else {
      // To ask about the copies of what the test is adding would take a second round.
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

  /// What a whole value is, if it equals a secret that could also be there by chance.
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
