import Foundation
import TestSupport
import UnderstudySimulation

/// What happened, in order, from any thread.
final class Log: Sendable {
  private let stored = Locked<[String]>([])

  var lines: [String] { stored.value }

  func add(_ line: String) { stored.withLock { $0.append(line) } }

  /// Adds the line with the simulation's time.
  func stamp(_ line: String) { add("\(Simulation.timeline.elapsed.readable) \(line)") }
}

actor Counter {
  private(set) var count = 0

  func add() { count += 1 }
}

/// A call that blocks, which async code may not make directly.
func blocking<Value>(_ body: () -> Value) -> Value { body() }

func startTimer(_ seconds: Double, repeats: Bool, _ action: @escaping @Sendable (Timer) -> Void) {
  RunLoop.main.add(
    Timer(fire: Date() + seconds, interval: seconds, repeats: repeats, block: action),
    forMode: .common)
}

/// Waits for a continuation that is resumed only when the test is over.
final class Parking: Sendable {
  private let parked = Locked<[UnsafeContinuation<Void, Never>]>([])

  func park() async { await withUnsafeContinuation { new in parked.withLock { $0.append(new) } } }

  func release() { for continuation in parked.replace(with: []) { continuation.resume() } }
}

/// The failures of a simulation.
func failuresOfSimulation(
  limits: Timeline.Limits = .init(), isolation: isolated (any Actor)? = #isolation,
  _ body: @escaping (Timeline) async throws -> Void
) async throws -> [CapturedFailure] {
  let body = UncheckedSendable(body)
  return try await failures {
    try await Simulation.run(limits: limits) { try await body.value($0) }
  }
}

/// Runs blocking code on a queue, and waits for it.
func onAQueue(_ work: @escaping @Sendable () -> Void) async {
  await withCheckedContinuation { done in
    DispatchQueue.global().async {
      work()
      done.resume()
    }
  }
}

#if DEBUG
  let isDebugBuild = true
#else
  let isDebugBuild = false
#endif

/// Foundation on Linux does, unless a simulation can reach into it.
#if REACHES_LIBRARIES || canImport(Darwin)
  let keepsTimerBlocks = false
#else
  let keepsTimerBlocks = true
#endif

/// False on Apple's systems, and where Linux uses only their ways.
#if REACHES_LIBRARIES
  let reachesLibraries = true
#else
  let reachesLibraries = false
#endif

/// Apple's `Mutex` calls an unfair lock, which is replaced. Linux's calls the kernel from the runtime.
#if REACHES_LIBRARIES || canImport(Darwin)
  let seesMutex = true
#else
  let seesMutex = false
#endif

/// Whether to run the tests that wait out one of the long limits of real time. `.ci/full` sets it.
let runsSlowTests = ProcessInfo.processInfo.environment["UNDERSTUDY_SLOW_TESTS"] != nil

/// Starts a thread that wakes now and then, so that it is never certain that the process is stuck.
func startPeriodicThread(while isWanted: @escaping @Sendable () -> Bool) {
  RealWork.run { Thread.detachNewThread { while isWanted() { usleep(200_000) } } }
}

let isUnderThreadSanitizer = dlsym(dlopen(nil, RTLD_NOW), "__tsan_init") != nil
