/// A test whose end is known: an XCTest, a test with a trait of ours, a simulation or an explored run.
///
/// It is running, then winding down while its waiting tasks are cancelled, and then over. While it
/// winds down, mocks report no failures.
package final class TestRun: Sendable {
  /// What a test has to wind down when it ends: the runtime of a timeline, or of a mock with none.
  package protocol Participant: AnyObject, Sendable {
    /// Waits until the work is idle, or until a time limit has passed. It never fails the test.
    func awaitIdle() async
    /// Cancels the waits that only the test could have ended. Returns whether there was any.
    func cancelWaits() -> Bool
  }

  /// What a run was, for the failure of a mock that outlives it.
  package enum Extent: Sendable {
    case test(named: String)
    case simulation, exploredRun
  }

  package enum Phase { case running, windingDown, over }

  private struct State {
    var phase = Phase.running
    var extent: Extent?
    var isMuted = false
    var participants: [any Participant] = []
    var transcripts: [@Sendable () -> String?] = []
    var known: Set<ObjectIdentifier> = []
  }

  @TaskLocal package static var scoped: TestRun?

  /// False for the time before and between XCTests, which is never wound down.
  let isTest: Bool
  private let state = Locked(State())

  package init(isTest: Bool = true) { self.isTest = isTest }

  package var phase: Phase { state.withLock { $0.phase } }

  /// Nil until it is over.
  var extent: Extent? { state.withLock { $0.extent } }

  /// Whether what its work asserts fails no test any more. Only a simulation gets that far.
  package var isMuted: Bool { state.withLock { $0.isMuted } }

  package func mute() { state.withLock { $0.isMuted = true } }

  var hasParticipants: Bool { state.withLock { !$0.participants.isEmpty } }

  package var transcripts: String? {
    let texts = state.value.transcripts.compactMap { $0() }
    return texts.isEmpty ? nil : texts.joined(separator: "\n\n")
  }

  /// The end of the transcripts, for the console, where long ones would hide the failure.
  package var shortTranscripts: String? {
    transcripts.map { text in
      let lines = text.split(separator: "\n", omittingEmptySubsequences: false)
      return lines.count <= 200
        ? text
        : (["The last 200 of \(lines.count) lines:"] + lines.suffix(200)).joined(separator: "\n")
    }
  }

  func add(_ participant: any Participant, transcript: (@Sendable () -> String?)? = nil) {
    guard isTest else { return }
    state.withLock { state in
      guard state.phase != .over, state.known.insert(ObjectIdentifier(participant)).inserted else {
        return
      }
      state.participants.append(participant)
      if let transcript { state.transcripts.append(transcript) }
    }
  }

  /// Lets the work that the test started reach its mocks.
  package func settle() async { await state.value.participants.first?.awaitIdle() }

  /// Cancels what still waits, and then waits for the work that the cancellation starts.
  package func windDown(cancelling cancel: () -> Bool = { false }) async {
    beginWindingDown()
    let hasWoken = [cancel(), cancelWaits()]
    if hasWoken.contains(true) { await settle() }
  }

  package func beginWindingDown() {
    state.withLock { if $0.phase == .running { $0.phase = .windingDown } }
  }

  /// Returns whether anything was waiting.
  package func cancelWaits() -> Bool {
    state.value.participants.map { $0.cancelWaits() }.contains(true)
  }

  package func end(as extent: Extent) {
    state.replace(with: State(phase: .over, extent: extent, isMuted: isMuted))
  }
}

extension TestRun: Hashable {
  package static func == (left: TestRun, right: TestRun) -> Bool { left === right }
  package func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
