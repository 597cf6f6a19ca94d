import Foundation

/// The seeds of one exploration, in order.
struct SeedPlan: Equatable {
  struct Misuse: Error, Equatable {
    let message: String
  }

  let first: UInt64
  let count: Int
  let base: UInt64

  /// `setting` is the value of `UNDERSTUDY_SEED`.
  static func make(runs: Int, seeds: Exploration.Seeds, setting: String?)
    -> Result<SeedPlan, Misuse>
  {
    guard runs > 0 else {
      return .failure(Misuse(message: "The number of runs is \(runs). Pass one or more."))
    }
    let setting = setting?.trimmingCharacters(in: .whitespacesAndNewlines).lowercased() ?? ""
    if let seed = UInt64(setting) { return .success(SeedPlan(first: seed, count: 1, base: 0)) }
    guard setting.isEmpty || setting == "fresh" else {
      return .failure(
        Misuse(
          message: "UNDERSTUDY_SEED is \"\(setting)\". Set it to the number that a failure named, "
            + "or to \"fresh\"."))
    }
    let base = (setting.isEmpty ? seeds.base : nil) ?? .random(in: 0 ... .max)
    return .success(SeedPlan(first: 0, count: runs, base: base))
  }

  func seed(ofRun index: Int) -> UInt64 {
    guard index > 0 else { return first }
    var generator = SeededGenerator(seed: base)
    generator = SeededGenerator(seed: generator.next() ^ UInt64(index))
    // Twelve digits are easy to copy, and never zero.
    return 1 + generator.next(through: 999_999_999_998)
  }
}
