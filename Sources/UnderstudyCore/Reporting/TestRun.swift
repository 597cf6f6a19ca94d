import Testing

/// A test whose end is known: an XCTest, a test with a trait of ours, or one run of an exploration.
package final class TestRun: Sendable {
  /// What a test has to wind down when it ends: a timeline, or a mock that has none.
  package protocol Member: AnyObject, Sendable {
    func awaitIdle() async
    /// Returns whether anything was waiting.
    func cancelWaits() -> Bool
    var transcriptText: String? { get }
  }

  enum Phase { case running, windingDown, over }

  @TaskLocal package static var scoped: TestRun?

  /// Finds the run of the simulation that the caller is in, also from work with no task-locals.
  package static let findSimulated = Locked<@Sendable () -> TestRun?>({ nil })

  /// Whether the caller is work that was cancelled as its test or simulation ended, and so can fail
  /// no test.
  static var isLeftover: Bool {
    current?.phase == .windingDown || (findSimulated.value()?.phase ?? .running) != .running
  }

  package static var current: TestRun? {
    scoped ?? findSimulated.value()
      ?? (Test.current == nil ? XCTestTracker.shared?.currentRun : nil)
  }

  private struct State {
    var phase = Phase.running
    var name: String?
    var members: [any Member] = []
    var known: Set<ObjectIdentifier> = []
    var scope: TestScope?
  }

  private let state = Locked(State())

  /// False for the time before and between XCTests, which is never wound down.
  let isTest: Bool

  package init(isTest: Bool = true) { self.isTest = isTest }

  var phase: Phase { state.withLock { $0.phase } }

  var hasMembers: Bool { state.withLock { !$0.members.isEmpty } }

  /// What messages call it, once it is over.
  var name: String? { state.withLock { $0.name } }

  /// The way into its test from a detached task or a dispatch block of its simulation.
  package var scope: TestScope? {
    get { state.withLock { $0.scope } }
    set { state.replace(\.scope, with: newValue) }
  }

  func add(_ member: any Member) {
    guard isTest else { return }
    state.withLock { state in
      guard state.phase != .over, state.known.insert(ObjectIdentifier(member)).inserted else {
        return
      }
      state.members.append(member)
    }
  }

  /// Lets the work that the test started reach its mocks.
  package func settle() async { await state.value.members.first?.awaitIdle() }

  /// Cancels what still waits. What that sets off is not the test's doing, and cannot fail it.
  package func windDown(cancelling cancel: () -> Bool = { false }) async {
    beginWindingDown()
    let members = state.value.members
    let hasWoken = [cancel()] + members.map { $0.cancelWaits() }
    if hasWoken.contains(true) { await members.first?.awaitIdle() }
  }

  package func beginWindingDown() {
    state.withLock { if $0.phase == .running { $0.phase = .windingDown } }
  }

  package func end(as name: String?) { state.replace(with: State(phase: .over, name: name)) }

  package var transcripts: String? {
    let texts = state.value.members.compactMap(\.transcriptText)
    return texts.isEmpty ? nil : texts.joined(separator: "\n\n")
  }
}

extension TestRun: Hashable {
  package static func == (left: TestRun, right: TestRun) -> Bool { left === right }

  package func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
