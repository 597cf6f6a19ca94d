import Foundation

extension Redactor {
  /// An array or an object that is open.
  private struct Container {
    let isArray: Bool
    /// The secret name that all its content is under.
    let secretName: String?
    let outline: Outline
    var index = 0
  }

  /// What must be known of a container before its first member is read.
  private struct Outline {
    var count = 1
    /// The secret that an object names, as `{"value": "a", "name": "password"}` does.
    var label: String?
  }

  /// Strings stay strings and numbers stay numbers, so that the result still decodes.
  mutating func json(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    let outlines = outlines(in: bytes)
    let hidesCode = rules.mayCover("code") && bytes.text.contains("\"grant_type\"")
    var (result, open) = (ArraySlice<UInt8>(), [Container]())
    // The secret name that the next value is under, and the one for the element after it.
    var secretName: String?
    var nameOfNextElement: String?
    for (kind, token) in JSONTokens(bytes) {
      var replacement: String?
      switch kind {
      case .key(let key):
        secretName = hidesCode && key == "code" ? key : name(hiding: key, in: open.last)
        if let object = open.last, object.secretName != nil, isCredential(key: key) {
          // The number keeps the keys apart.
          replacement = "\"\(hide(key))\(object.index)\""
        } else if case let clean = credentials(in: key.utf8Bytes).text, clean != key {
          replacement = clean.jsonString
        }
      case .string(let text) where namesNextElement(text, in: open.last): nameOfNextElement = text
      case .string(let text) where secretName != nil: replacement = "\"\(hide(text))\""
      case .string(let text):
        if token.last == token.first, case let inner = embedded(text), inner != text {
          replacement = inner.jsonString
        }
      case .number: if let secretName, !rules.isCount(secretName) { replacement = "0" }
      case .opening(let isArray):
        let outline = outlines[token.startIndex] ?? Outline()
        open.append(Container(isArray: isArray, secretName: secretName, outline: outline))
      case .comma:
        if !open.isEmpty { open[open.count - 1].index += 1 }
        (secretName, nameOfNextElement) = (nameOfNextElement ?? open.last?.secretName, nil)
      case .closing: (_, secretName, nameOfNextElement) = (open.popLast(), nil, nil)
      case .other: break
      }
      result += replacement?.utf8Bytes ?? token
    }
    return result
  }

  /// The secret name that a member is under: its own, its sibling's, or one further out.
  private func name(hiding key: String, in object: Container?) -> String? {
    if rules.covers(key) { return key }
    if rules.keeps(key) { return nil }
    return (Redaction.holdsLabelledValue(key) ? object?.outline.label : nil) ?? object?.secretName
  }

  /// Tells the key of `"tokens": {"k3j9…": true}` from a field's name, which the app must still find.
  private func isCredential(key: String) -> Bool {
    guard key.utf8.count >= 16, !rules.covers(key), !rules.keeps(key) else { return false }
    let numbers = key.utf8Bytes.split { !$0.isDigit }
    let hasWord = key.range(of: "[a-z]{5}|[A-Z]{5}_|_[A-Z]{5}", options: .regularExpression) != nil
    return numbers.count >= (hasWord ? 3 : 1) || numbers.contains { $0.count >= 6 }
  }

  /// Finds the names in `["Authorization", "a"]` and in `["run", "--password", "a"]`.
  private func namesNextElement(_ text: String, in array: Container?) -> Bool {
    guard let array, array.isArray, array.secretName == nil else { return false }
    let isInPairs = array.index.isMultiple(of: 2) && array.outline.count.isMultiple(of: 2)
    return (isInPairs || text.hasPrefix("--")) && rules.covers(label: text)
  }

  /// By the position of each opening bracket.
  private func outlines(in bytes: ArraySlice<UInt8>) -> [Int: Outline] {
    var (outlines, open, isLabel) = ([Int: Outline](), [Int](), false)
    // The path of a patch may go on below the secret's name.
    let isPatch = bytes.text.contains("\"op\"")
    for (kind, token) in JSONTokens(bytes) {
      switch kind {
      case .key(let key): isLabel = Redaction.holdsLabel(key)
      case .string(let text):
        if isLabel, let start = open.last,
          rules.covers(label: text) || isPatch && text.hasPrefix("/") && rules.covers(path: text)
        {
          outlines[start, default: Outline()].label = text
        }
      case .opening:
        open.append(token.startIndex)
        isLabel = false
      case .comma: if let start = open.last { outlines[start, default: Outline()].count += 1 }
      case .closing: (_, isLabel) = (open.popLast(), false)
      case .number, .other: break
      }
    }
    return outlines
  }
}
