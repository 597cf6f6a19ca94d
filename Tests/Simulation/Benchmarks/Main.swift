import Foundation

@main
enum Main {
  static func main() async {
    var all = speedBenchmarks + [exactnessBenchmark] + explorationBenchmarks
    if #available(macOS 15, iOS 18, *) { all += lockBenchmarks }
    do {
      exit(try await Runner.run(all))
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
