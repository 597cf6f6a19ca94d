import Foundation

/// The bound that a figure should keep.
enum Target {
  case atMost(Double)
  case atLeast(Double)

  func verdict(on value: Double) -> String {
    let (words, bound, isMet) =
      switch self {
      case .atMost(let bound): ("at most", bound, value <= bound)
      case .atLeast(let bound): ("at least", bound, value >= bound)
      }
    return "  [\(words) \(number(bound)): \(isMet ? "met" : "MISSED")]"
  }
}

/// Prints a figure.
func report(_ what: String, _ value: Double, _ unit: String, target: Target? = nil) {
  say("  \(what): \(number(value)) \(unit)\(target?.verdict(on: value) ?? "")")
}

/// Prints a figure beside its baseline from the same run. The target applies to their ratio.
func report(
  _ what: String, _ value: Double, _ unit: String, beside baseline: String, _ base: Double,
  target: Target? = nil
) {
  say(
    "  \(what): \(number(value)) \(unit); \(baseline): \(number(base)) \(unit); "
      + "ratio \(number(value / base))\(target?.verdict(on: value / base) ?? "")")
}

/// A benchmark whose work gave the wrong result, which would make its figure meaningless.
struct WrongResult: Error, CustomStringConvertible {
  let description: String
}

func require(_ condition: Bool, _ what: @autoclosure () -> String) throws {
  if !condition { throw WrongResult(description: what()) }
}

/// Unbuffered, so that the lines of parent and child processes stay in order.
func say(_ line: String) { FileHandle.standardOutput.write(Data((line + "\n").utf8)) }

private func number(_ value: Double) -> String {
  String(format: value >= 100 || value == value.rounded() ? "%.0f" : "%.3g", value)
}
