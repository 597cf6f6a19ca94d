import Testing

/// A test whose end is known: an XCTest, a test with a trait of ours, or one run of an exploration.
package final class TestRun: Sendable {
  /// What a test has to wind down when it ends: a timeline, or a mock that has none.
  package protocol Member: AnyObject, Sendable {
    func awaitRest() async
    /// Returns whether anything was waiting.
    func cancelWaits() -> Bool
    var transcriptText: String? { get }
  }

  enum Phase { case running, windingDown, over }

  @TaskLocal package static var scoped: TestRun?

  package static var current: TestRun? {
    scoped ?? (Test.current == nil ? XCTestTracker.shared?.currentRun : nil)
  }

  private struct State {
    var phase = Phase.running
    var name: String?
    var members: [any Member] = []
    var known: Set<ObjectIdentifier> = []
  }

  private let state = Locked(State())

  /// Whether it will be wound down. The time before and between XCTests never is.
  private let takesMembers: Bool

  package init(takesMembers: Bool = true) { self.takesMembers = takesMembers }

  var phase: Phase { state.withLock { $0.phase } }

  /// What messages call it, once it is over.
  var name: String? { state.withLock { $0.name } }

  func add(_ member: any Member) {
    guard takesMembers else { return }
    state.withLock { state in
      guard state.phase != .over, state.known.insert(ObjectIdentifier(member)).inserted else {
        return
      }
      state.members.append(member)
    }
  }

  /// Lets the work that the test started reach its mocks.
  func settle() async { await state.value.members.first?.awaitRest() }

  /// Cancels what still waits. What that sets off is not the test's doing, and cannot fail it.
  package func windDown(thenAwaiting leftovers: (() async -> Void)? = nil) async {
    state.replace(\.phase, with: .windingDown)
    let woken = state.value.members.filter { $0.cancelWaits() }
    if let leftovers { await leftovers() } else { await woken.first?.awaitRest() }
  }

  package func end(as name: String?) { state.replace(with: State(phase: .over, name: name)) }

  package var transcripts: String? {
    let texts = state.value.members.compactMap(\.transcriptText)
    return texts.isEmpty ? nil : texts.joined(separator: "\n\n")
  }
}
