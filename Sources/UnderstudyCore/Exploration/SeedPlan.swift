import Foundation

/// The seeds of one exploration, in order.
package struct SeedPlan: Equatable, Sendable {
  package struct Misuse: Error, Equatable {
    let message: String

    package init(message: String) { self.message = message }
  }

  package typealias OrMisuse = Result<SeedPlan, Misuse>

  /// The environment variables, which are read once because each simulated test asks.
  package struct Settings: Sendable {
    package static let ofProcess = Settings(RealWork.run { ProcessInfo.processInfo.environment })

    let seed: String
    let runs: String

    package var asksForExploration: Bool { !runs.isEmpty }

    init(_ environment: [String: String]) {
      func value(_ name: String) -> String {
        environment[name]?.trimmingCharacters(in: .whitespacesAndNewlines).lowercased() ?? ""
      }
      (seed, runs) = (value("UNDERSTUDY_SEED"), value("UNDERSTUDY_EXPLORE"))
    }
  }

  let first: UInt64
  let count: Int
  let base: UInt64

  /// The seeds of a whole test, which asks for `runs` if it is to be explored.
  ///
  /// - Returns: Nil if neither the test nor the environment asks for more than a plain simulation.
  package static func ofTest(runs: Int?, settings: Settings = .ofProcess) -> OrMisuse? {
    if settings.runs.isEmpty {
      guard runs != nil || !["", "fresh"].contains(settings.seed) else { return nil }
      return make(runs: runs ?? 1, seeds: .fixed, settings: settings)
    }
    guard let runs = Int(settings.runs), runs > 0 else {
      return .failure(
        Misuse(
          message: "UNDERSTUDY_EXPLORE is \"\(settings.runs)\". Set it to the number of runs for "
            + "each test, such as 100."))
    }
    return make(runs: runs, seeds: .fixed, settings: settings)
  }

  package static func make(runs: Int, seeds: Exploration.Seeds, settings: Settings = .ofProcess)
    -> OrMisuse
  {
    guard runs > 0 else {
      return .failure(Misuse(message: "The number of runs is \(runs). Pass one or more."))
    }
    let setting = settings.seed
    if let seed = UInt64(setting) { return .success(SeedPlan(replaying: seed)) }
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

extension SeedPlan {
  package init(replaying seed: UInt64) { self.init(first: seed, count: 1, base: 0) }
}
