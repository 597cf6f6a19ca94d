import Foundation

/// A measurement that runs in a process of its own, so that its peak memory is its own.
struct Benchmark: Sendable {
  /// What selects it on the command line, such as "timeline.step".
  let name: String
  let run: @Sendable () async throws -> Void

  init(_ name: String, run: @escaping @Sendable () async throws -> Void) {
    self.name = name
    self.run = run
  }
}

/// How many runs to make, unless `UNDERSTUDY_RUNS` asks for fewer.
func runs(_ full: Int) -> Int {
  min(ProcessInfo.processInfo.environment["UNDERSTUDY_RUNS"].flatMap(Int.init) ?? full, full)
}
