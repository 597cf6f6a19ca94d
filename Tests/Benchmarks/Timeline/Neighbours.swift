import Foundation
import Understudy

/// Tests that run at the same time and get in the way: they burn CPU, block the main thread and
/// block the cooperative pool, each for up to 3 ms at a time.
func runNeighbours(seed: UInt64, during body: () async -> Void) async {
  let annoyances: [@Sendable (UInt32) async -> Void] = [
    { microseconds in
      let end = ContinuousClock.now + .microseconds(microseconds)
      while ContinuousClock.now < end {}
    },
    { microseconds in await MainActor.run { block(microseconds) } },
    { microseconds in
      await withTaskGroup(of: Void.self) { group in
        for _ in 0..<ProcessInfo.processInfo.activeProcessorCount {
          group.addTask { block(microseconds) }
        }
      }
    },
  ]
  let neighbours = annoyances.enumerated().map { index, annoy in
    Task {
      var random = SeededGenerator(seed: seed &+ UInt64(index))
      while true {
        await annoy(UInt32(random.next() % 3000))
        try await Task.sleep(for: .microseconds(random.next() % 6000))
      }
    }
  }
  await body()
  for neighbour in neighbours { neighbour.cancel() }
}

private func block(_ microseconds: UInt32) { usleep(microseconds) }
