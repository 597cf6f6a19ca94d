import Foundation

/// A neighbour that holds up a shared queue. Real time is the subject: it sleeps on the threads.
enum Blockage: CaseIterable {
  case mainThread, nestedRunLoop, highPool, defaultPool, lowPool, backgroundPool

  #if canImport(Darwin)
    // There no fence has background priority.
    static let allCases: [Blockage] = [
      .mainThread, .nestedRunLoop, .highPool, .defaultPool, .lowPool,
    ]
  #endif

  func queueBehind(_ work: @escaping @Sendable () -> Void) {
    @Sendable func block() { usleep(20_000) }
    let priorities: [Blockage: TaskPriority] = [
      .highPool: .high, .defaultPool: .medium, .lowPool: .low, .backgroundPool: .background,
    ]
    guard let priority = priorities[self] else {
      DispatchQueue.main.async {
        if self == .mainThread { block() } else { RunLoop.current.run(until: Date() + 0.02) }
      }
      return DispatchQueue.main.async(execute: work)
    }
    for _ in 0..<ProcessInfo.processInfo.activeProcessorCount {
      Task.detached(priority: priority) { block() }
    }
    Task.detached(priority: priority) { work() }
  }
}
