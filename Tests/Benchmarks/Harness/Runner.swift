import Foundation

/// Runs the benchmarks whose names start with one of the arguments, or all of them.
enum Runner {
  static func run(_ all: [Benchmark]) async throws -> Int32 {
    let prefixes = CommandLine.arguments.dropFirst()
    if let only = all.first(where: { [$0.name] == Array(prefixes) }) {
      say(only.name)
      try await only.run()
      report("peak memory of the process", peakMegabytes, "MB")
      return 0
    }
    let chosen = all.filter { prefixes.isEmpty || prefixes.contains(where: $0.name.hasPrefix) }
    guard !chosen.isEmpty else {
      say("No such benchmark. There are: \(all.map(\.name).joined(separator: ", "))")
      return 2
    }
    var status: Int32 = 0
    for benchmark in chosen {
      let child = Process()
      child.executableURL = Bundle.main.executableURL
      child.arguments = [benchmark.name]
      try await withCheckedThrowingContinuation { (done: CheckedContinuation<Void, any Error>) in
        child.terminationHandler = { _ in done.resume() }
        do { try child.run() } catch { done.resume(throwing: error) }
      }
      if child.terminationStatus != 0 { status = 1 }
    }
    return status
  }
}
