import Foundation
import Testing

/// The one path by which a failure reaches the test that uses a mock, from any thread.
///
/// A mock belongs to the test that made it. If another test uses it after that one, the mock has
/// outlived its test: the later one fails, and becomes the owner. Every failure ends in `deliver`,
/// which alone knows where failures go.
package final class FailureReporter: Sendable {
  /// A failure that was reported, and where. Tests may share a mock, and a failure that one
  /// `withKnownIssue` has absorbed must be reported again outside it.
  private struct Cause: Hashable {
    let text: String
    let test: Test.ID?
    let xcTest: TestRun?
    var knownIssueScope: KnownIssueScope?
  }

  package let name: String
  package let site: CallSite
  private let maker: TestIdentity
  private let owner: Locked<TestIdentity>
  private let reportedCauses: Locked<Set<Cause>>
  private let mayWait: Bool

  /// - Parameters:
  ///   - name: What failures call the mock.
  ///   - site: Where the mock is made.
  ///   - mayWait: Whether anything can wait on the mock. Only then does it need to know when its
  ///     test has ended, which takes private details of the runtime.
  package convenience init(_ name: String, at site: CallSite, mayWait: Bool = true) {
    self.init(name, at: site, mayWait: mayWait, causes: Locked([]))
  }

  private init(_ name: String, at site: CallSite, mayWait: Bool, causes: Locked<Set<Cause>>) {
    (self.name, self.site, self.mayWait, reportedCauses) = (name, site, mayWait, causes)
    maker = .ofCaller(toKeep: true, followingTask: mayWait)
    owner = Locked(maker)
  }

  /// The test that the mock belongs to.
  package var test: TestIdentity { owner.value }

  /// A reporter for the same mock that is tied to the calling task, if that is in a test.
  func forCaller() -> FailureReporter {
    Test.current == nil || test.capture != nil
      ? self : FailureReporter(name, at: site, mayWait: mayWait, causes: reportedCauses)
  }

  /// Runs `work` on this thread, as part of the mock's test unless the thread has one.
  package func inTest(_ work: @escaping () -> Void) {
    // A simulation's threads know the test, but not the `withKnownIssue` that the mock was made in.
    let isSimulationThread = { [self] in
      Test.current?.id == test.test?.id && withUnsafeCurrentTask { $0 == nil }
    }
    guard Test.current == nil || isSimulationThread(), let scope = test.scope else { return work() }
    scope.run(work)
  }

  // MARK: Failing

  /// Records a failure before it returns.
  package func fail(_ message: String, at site: CallSite? = nil) {
    try? deliver(failure(message, at: site), near: site ?? self.site, stops: false)
  }

  /// Records a failure at the line of one that was captured, if that line is known.
  func fail(_ message: String, like other: CapturedFailure?) {
    guard let other, other.line > 0 else { return fail(message) }
    let failure = CapturedFailure(
      message: message, fileID: other.fileID, filePath: other.filePath, line: other.line)
    try? deliver(failure, near: site, stops: false)
  }

  /// Records a failure, and returns an error that ends the test without a second one.
  package func failAndStop(_ message: String, at site: CallSite? = nil) -> any Error {
    do {
      try deliver(failure(message, at: site), near: site ?? self.site, stops: true)
      return FailureCapture.Stopped()
    } catch {
      return error
    }
  }

  /// Returns true the first time that it is given a cause in one test and known-issue scope.
  package func isNew(_ text: String?) -> Bool {
    guard let text else { return true }
    let id = (Test.current ?? test.test)?.id
    var cause = Cause(
      text: text, test: id, xcTest: id == nil ? XCTestTracker.shared?.currentRun : nil)
    if id != nil, test.capture?.takesIssues != false { inTest { cause.knownIssueScope = .current } }
    return reportedCauses.withLock { $0.insert(cause).inserted }
  }

  private func failure(_ message: String, at site: CallSite?) -> CapturedFailure {
    let outlived = handOver(to: .ofCaller())
    return CapturedFailure(
      outlived.map { Wording.paragraphs($0, "It then failed: " + message) } ?? message,
      at: site ?? self.site)
  }

  /// - Throws: With `stops`, the error with which the framework ends a test, where it has one.
  private func deliver(_ failure: CapturedFailure, near site: CallSite, stops: Bool) throws {
    let test = test
    guard test.run?.phase != .windingDown, !TestIdentity.ofCaller().isLeftover else { return }
    if let capture = test.capture {
      // In an explored run, a `withKnownIssue` of the test's own must see the failure first.
      let isIssue = capture.takesIssues && capture === FailureCapture.current && Test.current != nil
      return isIssue ? inTest { failure.recordIssue() } : capture.add(failure)
    }
    if stops, Test.current != nil { return try failure.recordIssueAndStop() }
    if Test.current != nil || test.test != nil { return inTest { failure.recordIssue() } }
    if try XCTestTracker.shared?.record(failure, near: site, stops: stops) != true {
      failure.recordIssue()
    }
  }

  /// Attaches a file to the test, where its framework can.
  func attach(_ contents: String, savedAt url: URL) {
    guard test.capture == nil else { return }
    guard Test.current != nil else { return XCTestTracker.shared?.attach(fileAt: url) ?? () }
    #if compiler(>=6.2)
      let location = CapturedFailure("", at: site).sourceLocation
      Attachment.record(contents, named: url.lastPathComponent, sourceLocation: location)
    #endif
  }

  // MARK: Hinting

  /// Points out a likely mistake, once, without failing the test.
  package func hint(_ message: String, at site: CallSite? = nil) {
    if isNew(message) { hint(CapturedFailure(message, at: site ?? self.site)) }
  }

  func hint(_ hint: CapturedFailure) {
    if let capture = test.capture { return capture.add(hint: hint) }
    inTest { hint.recordWarning() }
  }

  // MARK: Outliving a test

  /// Fails the caller's test if another test made the mock. Returns the caller.
  @discardableResult
  package func checkOwner(at site: CallSite? = nil) -> TestIdentity {
    let (site, caller) = (site ?? self.site, TestIdentity.ofCaller())
    // The mock may have been made in a helper task, whose end says nothing about the test's.
    if mayWait { owner.withLock { if $0.isOver == nil { $0.followCallersTask() } } }
    if let message = handOver(to: caller) {
      try? deliver(CapturedFailure(message, at: site), near: site, stops: false)
    }
    return caller
  }

  /// Does the same for a call that the app makes, except in XCTest, where such a call cannot be told
  /// apart from work that an earlier test has left running.
  func checkOwnerOfWork(at site: CallSite? = nil) {
    if Test.current != nil || FailureCapture.current != nil { checkOwner(at: site) }
  }

  /// If the mock has outlived its test, makes the caller's test its owner and says so.
  private func handOver(to caller: TestIdentity) -> String? {
    guard let extent = maker.extent(outlivedBy: caller), !caller.isLeftover, caller.isKnown else {
      return nil
    }
    let newOwner = TestIdentity.ofCaller(toKeep: true)
    guard !newOwner.isSameTest(as: test) else { return nil }
    owner.replace(with: newOwner)
    reportedCauses.replace(with: [])
    let inClosure = "Make a new one inside the closure, for each run."
    let (what, fix) =
      switch extent {
      case .simulation: ("the simulation that made it", inClosure)
      case .exploredRun: ("the explored run that made it", inClosure)
      case .test(let name):
        (
          "its test, \(name)",
          "Make a new one in each test, and let the work that uses it finish before the test ends."
        )
      }
    return Wording.paragraphs("The \(name) made at \(site) has outlived \(what).", fix)
  }

  // MARK: Checking arguments

  // Each of these fails the test, and returns false, for a value that no mock can act on.

  func accepts(_ date: Date, at site: CallSite?) -> Bool {
    if date.timeIntervalSince1970.isFinite { return true }
    fail("The date is not finite. Pass a real date.", at: site)
    return false
  }

  func accepts(_ duration: Duration, as role: String, at site: CallSite?) -> Bool {
    if duration < .zero {
      fail("The \(role) is negative: \(duration.readable). Pass zero or more.", at: site)
    } else if duration > .longestDelay {
      fail("The \(role) is too long: \(duration.readable). Pass at most 100 years.", at: site)
    } else {
      return true
    }
    return false
  }

  func accepts(_ range: ClosedRange<Duration>, as role: String, at site: CallSite?) -> Bool {
    accepts(range.lowerBound, as: role, at: site) && accepts(range.upperBound, as: role, at: site)
  }

  func accepts(probability: Double, at site: CallSite) -> Bool {
    if (0...1).contains(probability) { return true }
    fail("The probability is \(probability). Pass a number from 0 to 1.", at: site)
    return false
  }
}
