import Testing

/// The one path by which a failure reaches the test that uses a mock, from any thread.
package final class FailureReporter: Sendable {
  /// A test, and the way into it from a thread that belongs to none.
  private struct Owner {
    var identity = TestIdentity()
    var scope = Test.current == nil && FailureCapture.current == nil ? nil : TestScope()

    init() {
      guard scope == nil, let simulation = identity.run?.scope else { return }
      let found = Locked(identity)
      simulation.run { found.replace(with: TestIdentity()) }
      (identity, scope) = (found.value, simulation)
    }
  }

  /// Something that was reported, and to which test, since tests may share a mock.
  private struct Cause: Hashable {
    let text: String
    let test: Test.ID?
    let xcTest: TestRun?
  }

  package let name: String
  package let site: CallSite
  private let maker: TestIdentity
  private let owner = Locked(Owner())
  private let reportedCauses: Locked<Set<Cause>>

  package convenience init(_ name: String, at site: CallSite) {
    self.init(name, at: site, causes: Locked([]))
  }

  private init(_ name: String, at site: CallSite, causes: Locked<Set<Cause>>) {
    (self.name, self.site, reportedCauses) = (name, site, causes)
    maker = owner.value.identity
  }

  /// A reporter for the same mock that is tied to the calling task, if that is in a test.
  func forCaller() -> FailureReporter {
    Test.current == nil || test.capture != nil
      ? self : FailureReporter(name, at: site, causes: reportedCauses)
  }

  /// The way into the mock's test from any thread, where the framework needs one.
  package var scope: TestScope? { owner.withLock { $0.scope } }

  var test: TestIdentity { owner.withLock { $0.identity } }

  /// Records a failure before it returns.
  package func fail(_ message: String, at site: CallSite? = nil) {
    let site = site ?? self.site
    let text = handOver().map { Wording.paragraphs($0, "It then failed: " + message) } ?? message
    record(CapturedFailure(text, at: site), near: site)
  }

  /// Records a failure at the line of one that was captured, if that line is known.
  func fail(_ message: String, like other: CapturedFailure?) {
    guard let other, other.line > 0 else { return fail(message) }
    record(
      CapturedFailure(
        message: message, fileID: other.fileID, filePath: other.filePath, line: other.line),
      near: site)
  }

  /// Records a failure, and returns an error that ends the test without a second one.
  package func failAndStop(_ message: String, at site: CallSite? = nil) -> any Error {
    let (site, test) = (site ?? self.site, test)
    do {
      if test.capture != nil || test.run?.phase == .windingDown || TestRun.isLeftover {
        fail(message, at: site)
      } else if Test.current != nil {
        try CapturedFailure(message, at: site).recordIssueAndStop()
      } else if test.test == nil, let tracker = XCTestTracker.shared {
        try tracker.recordAndStop(message, at: site)
      } else {
        fail(message, at: site)
      }
    } catch {
      return error
    }
    return FailureCapture.Stopped()
  }

  /// Points out a likely mistake, once, without failing the test.
  package func hint(_ message: String, at site: CallSite? = nil) {
    if isNew(message) { hint(CapturedFailure(message, at: site ?? self.site)) }
  }

  func hint(_ hint: CapturedFailure) {
    if let capture = test.capture { return capture.add(hint: hint) }
    inTest { hint.recordWarning() }
  }

  /// Fails the caller's test if another test made the mock.
  package func checkOwner(at site: CallSite? = nil) {
    let site = site ?? self.site
    if let message = handOver() { record(CapturedFailure(message, at: site), near: site) }
  }

  /// Does the same for a call of the app's. XCTest cannot tell that from an earlier test's leftover.
  func checkOwnerOfWork(at site: CallSite? = nil) {
    if Test.current != nil || FailureCapture.current != nil { checkOwner(at: site) }
  }

  /// Runs `work` on this thread, as part of the mock's test unless the thread has one.
  package func inTest(_ work: @escaping () -> Void) {
    guard Test.current == nil, let scope else { return work() }
    scope.run(work)
  }

  /// Whether a cause has not been reported to this test before. From now on it has.
  package func isNew(_ text: String?) -> Bool {
    guard let text else { return true }
    let id = (Test.current ?? test.test)?.id
    let cause = Cause(
      text: text, test: id, xcTest: id == nil ? XCTestTracker.shared?.currentRun : nil)
    return reportedCauses.withLock { $0.insert(cause).inserted }
  }

  /// If the mock has outlived its test, makes the caller's test its owner and says so.
  private func handOver() -> String? {
    guard let outlived = maker.outlived, !TestRun.isLeftover else { return nil }
    let caller = TestIdentity()
    guard caller.isKnown, !caller.isSameTest(as: test) else { return nil }
    owner.replace(with: Owner())
    reportedCauses.replace(with: [])
    return Wording.paragraphs(
      "The \(name) made at \(site) has outlived \(outlived).",
      outlived.hasPrefix("the ")
        ? "Make a new one inside the closure, for each run."
        : "Make a new one in each test, and let the work that uses it finish before the test ends.")
  }

  private func record(_ failure: CapturedFailure, near site: CallSite) {
    let test = test
    guard test.run?.phase != .windingDown, !TestRun.isLeftover else { return }
    if let capture = test.capture { return capture.add(failure) }
    if Test.current != nil || test.test != nil { return inTest { failure.recordIssue() } }
    guard XCTestTracker.shared?.record(failure, near: site) != true else { return }
    failure.recordIssue()
  }
}
