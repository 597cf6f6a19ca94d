import Foundation
import UnderstudyCore

/// A way in which woken code can pass its work on before it is done.
package enum Workload: CaseIterable, Sendable {
  case actor, mainActorChain, taskGroup, asyncLet, detached, stream, continuation, operationQueue
  case yields, computation

  private actor Counter {
    private var count = 0
    func add() { count += 1 }
  }

  package func perform(chainLength: Int = 30) async {
    switch self {
    case .actor:
      let counter = Counter()
      for _ in 0..<10 { await counter.add() }
    case .mainActorChain:
      for _ in 0..<chainLength { await Task { @MainActor in }.value }
    case .taskGroup:
      await withTaskGroup(of: Void.self) { group in
        for _ in 0..<8 { group.addTask { await Workload.actor.perform() } }
      }
    case .asyncLet:
      async let first: Void = Workload.actor.perform()
      async let second: Void = Workload.continuation.perform()
      _ = await (first, second)
    case .detached:
      for priority in [TaskPriority.background, .low, .high] {
        await withCheckedContinuation { done in Task.detached(priority: priority) { done.resume() }
        }
      }
    case .stream:
      let numbers = AsyncStream<Int> { stream in
        DispatchQueue.global(qos: .utility).async {
          for number in 0..<10 { stream.yield(number) }
          stream.finish()
        }
      }
      for await _ in numbers {}
    case .continuation:
      await withCheckedContinuation { done in
        DispatchQueue(label: "serial").async { DispatchQueue.main.async { done.resume() } }
      }
    case .operationQueue:
      await withCheckedContinuation { done in OperationQueue().addOperation { done.resume() } }
    case .yields:
      for _ in 0..<50 { await Task.yield() }
    case .computation:
      // This clock is real in a simulation too.
      func workTime() -> Int {
        var time = timespec()
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time)
        return time.tv_sec * 1_000_000_000 + time.tv_nsec
      }
      let end = workTime() + 2_000_000
      while workTime() < end {}
    }
  }
}
