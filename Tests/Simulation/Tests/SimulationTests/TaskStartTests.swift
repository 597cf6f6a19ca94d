import Foundation
import TestSupport
import Testing
import UnderstudySimulation

private final class QueueExecutor: SerialExecutor {
  private let queue = DispatchQueue(label: "database")

  func enqueue(_ job: UnownedJob) {
    queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
  }

  func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
}

@available(macOS 15, iOS 18, *)
private final class PreferredQueue: TaskExecutor {
  private static let key = DispatchSpecificKey<Bool>()
  private let queue = DispatchQueue(label: "preferred")

  static var isCurrent: Bool { DispatchQueue.getSpecific(key: key) == true }

  init() { queue.setSpecific(key: Self.key, value: true) }

  func enqueue(_ job: UnownedJob) {
    queue.async { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
  }
}

@globalActor private actor Database {
  static let shared = Database()
  private static let executor = QueueExecutor()

  nonisolated var unownedExecutor: UnownedSerialExecutor { Self.executor.asUnownedSerialExecutor() }
}

/// Every way to start a task, crossed with every place to start it.
@Suite struct TaskStartTests {
  enum Way: CaseIterable {
    case inheriting, detached, named, preferring, detachedPreferring, immediate, immediateDetached,
      inGroup
  }

  enum Place: CaseIterable { case pool, main, customExecutor }

  @TaskLocal private static var creatorsValue = false

  private typealias Work = @Sendable @isolated(any) () async -> Void

  @available(macOS 15, iOS 18, *)
  private func start(_ way: Way, _ work: @escaping Work) async {
    switch way {
    case .detached: return await Task.detached(operation: work).value
    case .preferring: return await Task(executorPreference: PreferredQueue()) { await work() }.value
    case .detachedPreferring:
      return await Task.detached(executorPreference: PreferredQueue()) { await work() }.value
    case .inGroup: return await withTaskGroup(of: Void.self) { $0.addTask(operation: work) }
    case .inheriting: return await Task(operation: work).value
    case .named, .immediate, .immediateDetached: break
    }
    #if compiler(>=6.2)
      if #available(macOS 26, iOS 26, *) {
        if way == .named { return await Task.detached(name: "worker", operation: work).value }
        if way == .immediate { return await Task.immediate(operation: work).value }
        return await Task.immediateDetached(operation: work).value
      }
    #endif
    await start(way == .immediate ? .inheriting : .detached, work)
  }

  @available(macOS 15, iOS 18, *)
  @Test(.simulated, arguments: Way.allCases, Place.allCases)
  func itSleepsInVirtualTimeAndKnowsItsTest(_ way: Way, _ place: Place) async {
    let (log, test) = (Log(), Test.current?.name)
    @Sendable func steps() async {
      try? await Task.sleep(for: .seconds(60))
      await Counter().add()
      await Task.yield()
      log.stamp("\(Test.current?.name == test) \(Self.creatorsValue)")
    }
    await Self.$creatorsValue.withValue(true) {
      switch place {
      case .pool: await start(way) { await steps() }
      case .main: await start(way) { @MainActor in await steps() }
      case .customExecutor: await start(way) { @Database in await steps() }
      }
    }
    let inherits = [.inheriting, .preferring, .immediate, .inGroup].contains(way)
    #expect(log.lines == ["60 s true \(inherits)"])
  }

  @available(macOS 15, iOS 18, *)
  @Test(.simulated) func aPreferredExecutorIsKeptAcrossEveryWait() async throws {
    try await withTaskExecutorPreference(PreferredQueue()) {
      await Task.yield()
      #expect(PreferredQueue.isCurrent)
      try await Task.sleep(for: .seconds(1))
      #expect(PreferredQueue.isCurrent)
      await Simulation.timeline.advance(by: .seconds(1))
      #expect(PreferredQueue.isCurrent)
    }
  }
}
