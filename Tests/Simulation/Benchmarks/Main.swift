import Foundation

@main
enum Main {
  static func main() async {
    do {
      exit(try await Runner.run(speedBenchmarks + [exactnessBenchmark] + explorationBenchmarks))
    } catch {
      say("  FAILED: \(error)")
      exit(1)
    }
  }
}

/// How many runs to make, unless `UNDERSTUDY_RUNS` asks for fewer.
func runs(_ full: Int) -> Int {
  min(ProcessInfo.processInfo.environment["UNDERSTUDY_RUNS"].flatMap(Int.init) ?? full, full)
}
