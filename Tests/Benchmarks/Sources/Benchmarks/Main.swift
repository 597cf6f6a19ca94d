import Foundation

@main
enum Main {
  static func main() async {
    // One kind to a line.
    let benchmarks: [[Benchmark]] = [
      timelineBenchmarks,
      locationBenchmarks,
      networkBenchmarks,
      [exactnessBenchmark],
      explorationBenchmarks,
    ]
    do {
      exit(try await Runner.run(benchmarks.flatMap { $0 }))
    } catch {
      say("  FAILED: \(error)")
      exit(1)
    }
  }
}
