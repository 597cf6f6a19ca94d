/// Shows that explorations are alive, in one line every five seconds for the whole process.
package final class ProgressNotes: Sendable {
  static let shared = ProgressNotes()

  private let write: @Sendable (String) -> Void
  private let state = Locked((lastShown: Duration.uptime, testsDone: 0))

  package init(write: @escaping @Sendable (String) -> Void = printNote) { self.write = write }

  package func didFinishTest() { state.withLock { $0.testsDone += 1 } }

  package func show(_ run: @autoclosure () -> String, at now: Duration = .uptime) {
    let testsDone = state.withLock { state -> Int? in
      guard now - state.lastShown >= .seconds(5) else { return nil }
      state.lastShown = now
      return state.testsDone
    }
    if let testsDone { write("\(Wording.count(testsDone, "test")) explored; now at \(run())") }
  }
}
