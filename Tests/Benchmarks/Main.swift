import Foundation

@main
enum Main {
  static func main() async {
    // One kind to a line.
    var benchmarks: [[Benchmark]] = [
      timelineBenchmarks,
      locationBenchmarks,
      networkBenchmarks,
      [exactnessBenchmark],
      explorationBenchmarks,
      speedBenchmarks + kindBenchmarks,
      [simulationExactnessBenchmark] + simulationExplorationBenchmarks,
    ]
    if #available(macOS 15, iOS 18, *) { benchmarks.append(lockBenchmarks) }
    do {
      exit(try await Runner.run(benchmarks.flatMap { $0 }))
    } catch {
      say("  FAILED: \(error)")
      exit(1)
    }
  }
}
