import Foundation

/// The real time that `body` takes, in seconds.
func seconds(_ body: () throws -> Void) rethrows -> Double {
  try ContinuousClock().measure(body) / .seconds(1)
}

/// The real time that `body` takes, in seconds.
func seconds(isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Void)
  async rethrows -> Double
{
  let start = ContinuousClock.now
  try await body()
  return (ContinuousClock.now - start) / .seconds(1)
}

/// The least result of each measurement over several rounds. Taking turns shares out the noise.
func best(of rounds: Int, _ measurements: (() async throws -> Double)...) async throws -> [Double] {
  var least = measurements.map { _ in Double.infinity }
  for _ in 0..<rounds {
    for (index, measure) in measurements.enumerated() {
      least[index] = min(least[index], try await measure())
    }
  }
  return least
}

private func usage() -> rusage {
  var usage = rusage()
  #if canImport(Darwin)
    getrusage(RUSAGE_SELF, &usage)
  #else
    getrusage(RUSAGE_SELF.rawValue, &usage)
  #endif
  return usage
}

/// The most memory that the process has held, in MB.
var peakMegabytes: Double {
  #if canImport(Darwin)
    Double(usage().ru_maxrss) / 1e6
  #else
    // Unlike ru_maxrss, this does not start from the parent's peak.
    statusMegabytes("VmHWM") ?? Double(usage().ru_maxrss) * 1024 / 1e6
  #endif
}

/// The memory that the process holds now, in MB. Where that cannot be read, its peak.
var residentMegabytes: Double { statusMegabytes("VmRSS") ?? peakMegabytes }

/// The memory that is in use, in MB, without what the allocator holds back.
var allocatedMegabytes: Double {
  #if canImport(Darwin)
    Double(mstats().bytes_used) / 1e6
  #else
    // Swift's Glibc has no name for this function, which frees the pages that hold nothing.
    let trim = dlsym(nil, "malloc_trim").map {
      unsafeBitCast($0, to: (@convention(c) (Int) -> Int32).self)
    }
    _ = trim?(0)
    return residentMegabytes
  #endif
}

private func statusMegabytes(_ field: String) -> Double? {
  let data = try? FileHandle(forReadingAtPath: "/proc/self/status")?.readToEnd()
  let line = String(decoding: data ?? Data(), as: UTF8.self).split(separator: "\n")
    .first { $0.hasPrefix(field) }
  return line.flatMap { Double($0.filter(\.isNumber)) }.map { $0 * 1024 / 1e6 }
}
