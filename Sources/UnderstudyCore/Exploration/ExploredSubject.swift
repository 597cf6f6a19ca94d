import Foundation

/// What is explored, which decides how a report says to replay it.
package enum ExploredSubject: Sendable {
  /// A closure that was passed to `explore` on the type of that name.
  case closure(of: String)
  /// A test as it stands, which was not written with exploring in mind.
  case wholeTest

  var isWholeTest: Bool { if case .wholeTest = self { true } else { false } }

  package func replayAdvice(seed: UInt64, test: TestIdentity = .ofCaller()) -> String {
    guard case .closure(let type) = self else {
      let filter = test.filterName.map { " --filter " + Self.argument(matching: $0) } ?? ""
      return "To replay it, run: UNDERSTUDY_SEED=\(seed) swift test\(filter)"
    }
    return "To replay it, call \(type).explore(seed: \(seed)) or set UNDERSTUDY_SEED=\(seed)."
  }

  /// A filter is a regular expression, and a test's name may be any text.
  private static func argument(matching name: String) -> String {
    if name.allSatisfy({ $0.isLetter || $0.isNumber || "_/".contains($0) }) { return name }
    let pattern = NSRegularExpression.escapedPattern(for: name)
    return "'" + pattern.replacingOccurrences(of: "'", with: #"'\''"#) + "'"
  }
}
