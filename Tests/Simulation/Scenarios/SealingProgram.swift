import Foundation
import UnderstudySimulation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A generated test that sets a few primitives off in a simulation, and then checks that it did no harm.
///
/// Each primitive is made before the simulation, inside it, or in an earlier one, and may be shared with a
/// real test. The body returns before, during or after the work that it has set off.
@available(macOS 15, iOS 18, *)
package struct SealingProgram: Sendable, CustomStringConvertible {
  package enum Origin: CaseIterable, Sendable { case before, inside, earlierSimulation }
  /// When the body returns. Each piece of work takes a second.
  enum Moment: CaseIterable { case atOnce, duringWork, afterWork }
  enum Place: CaseIterable { case pool, mainActor, synchronous, explored }

  package struct Part: Sendable {
    package let primitive: Primitive
    package let origin: Origin
    let isShared: Bool
  }

  /// What all the programs of one process report to, since work that escapes may run much later.
  package final class Witness: Sendable {
    fileprivate let url: URL
    private let requestCount: @Sendable () -> Int
    private let knownRequests = Locked(0)
    fileprivate let findings = Locked<[String]>([])

    /// - Parameters:
    ///   - url: The address of a loopback server.
    ///   - requestCount: How many requests that server has had.
    package init(url: URL, requestCount: @escaping @Sendable () -> Int) {
      (self.url, self.requestCount) = (url, requestCount)
    }

    /// What has gone wrong since the last call.
    package func takeFindings() -> [String] {
      let count = requestCount()
      let wasReached = knownRequests.replace(with: count) < count
      return findings.replace(with: []) + (wasReached ? ["A request reached the server."] : [])
    }
  }

  private static let start = Date(timeIntervalSince1970: 1e9)
  private static var isTimeReal: Bool { Date() > start + 1e8 }

  let seed: UInt64
  let parts: [Part]
  let moment: Moment
  let place: Place

  package var description: String {
    "seed \(seed), \(place), returns \(moment): "
      + parts.map { "\($0.primitive) made \($0.origin)\($0.isShared ? ", shared" : "")" }
      .joined(separator: "; ")
  }

  /// Consecutive seeds give the first part each primitive with each origin in turn.
  package init(seed: UInt64, keeping isKept: (Part) -> Bool = { _ in true }) {
    var random = SeededGenerator(seed: seed)
    func any<Value: CaseIterable>(_ number: UInt64? = nil) -> Value {
      Array(Value.allCases)[Int((number ?? random.next()) % UInt64(Value.allCases.count))]
    }
    let first = Part(
      primitive: any(seed), origin: any(seed / UInt64(Primitive.allCases.count)),
      isShared: random.next() % 2 == 0)
    let second = Part(primitive: any(), origin: any(), isShared: random.next() % 2 == 0)
    let hasTwo = random.next() % 3 == 0 && second.primitive != first.primitive
    (self.seed, moment, place) = (seed, any(), any())
    parts = (hasTwo ? [first, second] : [first]).filter(isKept)
  }

  package func run(before witness: Witness) async {
    let report: @Sendable (String) -> Void = { finding in
      witness.findings.withLock { $0.append("\(finding) (\(self))") }
    }
    let runs = parts.map { _ in Locked(0) }
    let made = parts.map { _ in Locked<Primitive.Instance?>(nil) }
    @Sendable func make(_ origin: Origin) {
      for (index, part) in parts.enumerated() where part.origin == origin {
        let instance = part.primitive.make { [runs = runs[index]] in
          runs.withLock { $0 += 1 }
          if runs.value > 1 { report("\(part.primitive) ran twice.") }
          Thread.sleep(forTimeInterval: Self.isTimeReal ? 0 : 1)
          if Self.isTimeReal { report("\(part.primitive) saw the real clock.") }
          URLSession.shared.dataTask(with: witness.url) { _, _, _ in }.resume()
        }
        made[index].replace(with: instance)
      }
    }

    let failures = FailureCapture()
    let (neighbours, hasBegun) = (Neighbours(), Locked(false))
    await FailureCapture.$current.withValue(failures) {
      make(.before)
      if parts.contains(where: { $0.origin == .before && $0.primitive.startsWaiting }) {
        await Timeline().settle()
      }
      if parts.contains(where: { $0.origin == .earlierSimulation }) {
        try? await Simulation.run(start: Self.start) { _ in make(.earlierSimulation) }
      }
      await simulate { timeline in
        // An exploration replays a run that has failed, but a primitive can be set off only once.
        guard !hasBegun.replace(with: true) else { return }
        MockNetwork().stub("*")
        make(.inside)
        for (part, instance) in zip(parts, made.compactMap(\.value)) {
          instance.setOff()
          if part.isShared { neighbours.start { instance.use() } }
        }
      }
    }

    for failure in failures.failures { report("It failed: \(failure.message)") }
    for instance in made.compactMap(\.value) { neighbours.start { instance.use() } }
    if let finding = await neighbours.finish() { report(finding) }
    for (part, runs) in zip(parts, runs) where moment == .afterWork && runs.value == 0 {
      if !part.primitive.mayNeverRun { report("\(part.primitive) never ran.") }
    }
    for instance in made { instance.replace(with: nil)?.tearDown() }
  }

  private func simulate(_ begin: @escaping @Sendable (Timeline) -> Void) async {
    let pause: Duration? =
      moment == .atOnce ? nil : moment == .duringWork ? .seconds(0.5) : .seconds(60)
    @Sendable func body(_ timeline: Timeline, isolation: isolated (any Actor)?) async throws {
      begin(timeline)
      if let pause { try await Task.sleep(for: pause) }
    }
    switch place {
    case .pool: try? await Simulation.run(start: Self.start) { try await body($0, isolation: nil) }
    case .mainActor:
      try? await Simulation.run(start: Self.start) {
        try await body($0, isolation: MainActor.shared)
      }
    case .explored:
      await Simulation.explore(seed: seed, start: Self.start) { try await body($0, isolation: nil) }
    case .synchronous:
      func run() {
        try? Simulation.run(start: Self.start) { timeline in
          begin(timeline)
          if let pause { timeline.advance(by: pause) }
        }
      }
      run()
    }
  }

  /// Real tests that use what the simulation uses. Like any test, each is a task.
  private final class Neighbours: Sendable {
    private let group = DispatchGroup()
    private let sawVirtualTime = Locked(false)
    private let executor = ThreadExecutor()

    /// Each may block, and so gets a thread that is not of Swift's pool.
    private final class ThreadExecutor: TaskExecutor {
      func enqueue(_ job: UnownedJob) {
        DispatchQueue.global().async { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
      }
    }

    func start(_ use: @escaping @Sendable () -> Void) {
      let test: @Sendable () -> Void = { [self] in
        Task.detached(executorPreference: executor) { [self] in
          use()
          if !SealingProgram.isTimeReal { sawVirtualTime.replace(with: true) }
          group.leave()
        }
      }
      // A caller that is simulated would take the task along.
      RealWork.run {
        group.enter()
        DispatchQueue.global().async(execute: test)
      }
    }

    /// Returns what went wrong.
    func finish() async -> String? {
      await withCheckedContinuation { done in
        DispatchQueue.global().async { [self] in
          let isJammed = group.wait(timeout: .now() + 30) == .timedOut
          done.resume(
            returning: isJammed
              ? "A shared object no longer works."
              : sawVirtualTime.value ? "A real test saw virtual time." : nil)
        }
      }
    }
  }
}
