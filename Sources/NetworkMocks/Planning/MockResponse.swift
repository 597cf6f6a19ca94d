import Foundation

/// An answer to a request, described by chaining. It starts as 200 with no body.
///
/// A `NetworkStub` is one. Make one yourself to return it from a stub's `respond(_:)`. A value that
/// is not valid fails the test at the line that passed it.
public class MockResponse: @unchecked Sendable {
  // Sendable because `Locked` guards all that changes, here and in the one subclass.

  /// Fails the test and returns false if something is not valid.
  typealias Check = @Sendable (MockContext) -> Bool

  struct Draft {
    var plan = ResponsePlan()
    /// A response has no test to fail until it is used, so its checks wait until then.
    var checks: [Check] = []
  }

  let draft = Locked(Draft())

  /// Makes a response with status 200 and no body.
  public init() {}

  /// Sets the status, from 100 to 599.
  @discardableResult
  public func statusCode(
    _ code: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      guard (100...599).contains(code) else {
        throw Misuse("The status code \(code) is out of range. Pass one from 100 to 599.")
      }
      edit { $0.statusCode = code }
    }
  }

  /// Sets a header, in place of any of that name. `Set-Cookie` headers add up instead.
  @discardableResult
  public func header(
    _ name: String, _ value: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      try HeaderFields.validate(name, value)
      edit {
        if name.equalsIgnoringCase("Set-Cookie") {
          $0.headers.append(name, value)
        } else {
          $0.headers[name] = value
        }
      }
    }
  }

  /// Sets several headers.
  @discardableResult
  public func headers(
    _ headers: [String: String],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    for field in Field.list(headers) {
      header(field.name, field.value, fileID: fileID, filePath: filePath, line: line)
    }
    return self
  }

  /// Sets a cookie for the whole host, which the session stores and sends with later requests.
  @discardableResult
  public func cookie(
    _ name: String, _ value: String,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    header("Set-Cookie", "\(name)=\(value); Path=/", fileID: fileID, filePath: filePath, line: line)
  }

  /// Redirects to an absolute or relative URL, which needs a stub too.
  ///
  /// The session follows it, and asks its delegate first.
  @discardableResult
  public func redirect(
    to location: String, statusCode: Int = 302,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      guard ResponsePlan.isRedirect(statusCode) else {
        throw Misuse(
          "The status code \(statusCode) is not a redirect. Pass 301, 302, 303, 307 or 308.")
      }
      try HeaderFields.validate("Location", location)
      guard !location.isEmpty, URL(string: location) != nil else {
        throw Misuse(
          "Cannot redirect to \(Redaction.masking.url(location).quoted). Pass a URL or a path.")
      }
      edit { ($0.statusCode, $0.headers["Location"]) = (statusCode, location) }
    }
  }

  /// Computes the response from the request and the values of its `:parameters`.
  ///
  /// An error that the closure throws fails the request. The closure's task is cancelled with the
  /// request, and an `#expect` inside it counts for this test. The delay, hold, headers and
  /// `dropConnection` that are chained here still apply, and so does the status in place of a 200.
  @discardableResult
  public func respond(
    _ compute:
      @escaping @Sendable (_ request: URLRequest, _ parameters: [String: String]) async throws ->
      MockResponse
  ) -> Self {
    let scope = TestScope()
    return edit { $0.source = .computed(compute, scope) }
  }

  @discardableResult
  func edit(_ change: (inout ResponsePlan) -> Void) -> Self {
    // The old plan leaves the lock as the result, since releasing it may run a user's deinit.
    _ = draft.withLock { draft in
      defer { change(&draft.plan) }
      return draft.plan.source
    }
    return self
  }

  /// Runs `body`, and reports what it throws as a failure at `site`.
  func attempt(at site: CallSite, _ body: () throws -> Void) -> Self {
    do {
      try body()
    } catch {
      let message = Misuse.message(of: error)
      require { context in
        context.fail(message, at: site)
        return false
      }
    }
    return self
  }

  func follow(_ rule: AnswerRules<NetworkFailure>.Rule, at site: CallSite) -> Self {
    require { rule.isAccepted(by: $0, at: site) }
    return edit { $0.rules.set(rule) }
  }

  func require(_ check: @escaping Check) {
    draft.withLock { $0.checks.append(check) }
  }

  func checkedPlan(in context: MockContext) -> ResponsePlan {
    let draft = draft.value
    return draft.checks.allSatisfy { $0(context) } ? draft.plan : .broken
  }
}
