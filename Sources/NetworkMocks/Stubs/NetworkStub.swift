import Foundation

/// A rule of a `MockNetwork`: which requests it answers, with what, and how often.
///
/// It is in force from the moment it is added, and each chained call changes it in place.
public final class NetworkStub: MockResponse, @unchecked Sendable {
  // Sendable because `Locked` guards all that changes.

  typealias Observer = @Sendable (URLRequest) -> Void

  enum Answer {
    case declined
    /// Deciding takes a closure of the user's, which may not run on this thread.
    case needsUserCode
    case plan(ResponsePlan, observers: [Observer] = [])
  }

  struct State {
    /// Nil if the pattern was not valid.
    var pattern: RequestPattern?
    /// The answers that come before the current one.
    var earlier: [ResponsePlan] = []
    var counter = UseCounter()
    var upgrade: (any Upgrade)?
    var authentication: BasicAuthentication?
    var observers: [Observer] = []
    var isBroken = false
  }

  let site: CallSite
  /// The file that the stub replays, if it came from one.
  let recording: String?
  let state: Locked<State>
  private let context: MockContext

  init(
    _ pattern: RequestPattern?, recording: String? = nil, context: MockContext, at site: CallSite
  ) {
    state = Locked(State(pattern: pattern))
    self.recording = recording
    self.context = context
    self.site = site
  }

  /// How many requests the stub has answered.
  public var useCount: Int { state.withLock { $0.counter.uses } }

  /// Answers only the requests that also meet these conditions.
  @discardableResult
  public func matching(
    _ matchers: RequestMatcher...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      try RequestMatcher.validate(matchers)
      state.withLock { $0.pattern?.matchers += matchers }
    }
  }

  /// Refuses requests that have query items beyond those of the pattern.
  @discardableResult
  public func exactQuery() -> Self {
    state.withLock { $0.pattern?.url.query.isExact = true }
    return self
  }

  /// Calls a closure with each request that the stub answers, before the response is sent.
  ///
  /// It runs on a thread of its own, and an `#expect` inside it counts for this test.
  @discardableResult
  public func onRequest(_ observe: @escaping @Sendable (URLRequest) -> Void) -> Self {
    state.withLock { $0.observers.append(observe) }
    return self
  }

  /// Gives the current answer this many times. After its last answer a stub is used up.
  @discardableResult
  public func times(
    _ count: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let misuse = state.withLock { $0.counter.setTimes(count, orCheckWith: "expectNoRequest") }
      if let misuse { throw Misuse(misuse) }
    }
  }

  /// Begins the next answer of a sequence, again from 200 with no body.
  ///
  /// The answer so far is given once, or as often as `times(_:)` said.
  @discardableResult
  public func then() -> Self {
    state.withLock { state in
      state.earlier.append(draft.replace(with: Draft()).plan)
      state.counter.beginNextAnswer()
    }
    return self
  }

  /// Answers 401 with a Basic challenge, unless the request carries this user and password.
  ///
  /// The session asks its delegate for a credential and tries again. A 401 is not counted as a use.
  @discardableResult
  public func requireBasicAuthentication(
    user: String, password: String, realm: String = "Restricted",
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      let authentication = try BasicAuthentication(user: user, password: password, realm: realm)
      state.withLock { $0.authentication = authentication }
    }
  }

  override func require(_ check: @escaping Check) {
    if !check(context) { state.withLock { $0.isBroken = true } }
  }

  override func checkedPlan(in context: MockContext) -> ResponsePlan {
    state.withLock { $0.isBroken } ? .broken : draft.value.plan
  }

  var mayHoldUserCode: Bool {
    guard case .fixed = draft.withLock({ $0.plan.source }) else { return true }
    return state.withLock {
      !$0.earlier.isEmpty || !$0.observers.isEmpty || $0.upgrade != nil
        || $0.pattern?.matchers.isEmpty == false
    }
  }

  /// Whether it matters which of two requests reaches it first.
  var dependsOnOrder: Bool { state.withLock { $0.counter.limit != nil || !$0.earlier.isEmpty } }

  /// Whether the request matches, as far as can be told without the user's closures.
  func mayAnswer(_ request: ReceivedRequest) -> Bool {
    guard let pattern = state.withLock({ $0.pattern }) else { return false }
    return pattern.matchesMethodAndURL(of: request)
      && pattern.matchers.allSatisfy { $0.runsUserCode || $0.difference(request) == nil }
  }

  /// Takes the stub's next answer, if the request matches and one is left.
  func answer(_ request: ReceivedRequest, mayRunUserCode: Bool) -> Answer {
    guard let pattern = state.withLock({ $0.counter.isUsedUp ? nil : $0.pattern }),
      pattern.matchesMethodAndURL(of: request)
    else { return .declined }
    if !mayRunUserCode, pattern.matchers.contains(where: \.runsUserCode) { return .needsUserCode }
    guard pattern.matchers.allSatisfy({ $0.difference(request) == nil }) else { return .declined }
    return state.withLock { state in
      if state.counter.isUsedUp { return .declined }
      if let challenge = state.authentication?.challenge(for: request) { return .plan(challenge) }
      let earlier = state.counter.use()
      if state.isBroken { return .plan(.broken) }
      var plan = earlier.map { state.earlier[$0] } ?? draft.withLock { $0.plan }
      plan.upgrade = state.upgrade
      if case .computed = plan.source {
        plan.pathParameters = pattern.url.path.parameters(in: request.url.segments)
      }
      return .plan(plan, observers: state.observers)
    }
  }

  /// The stub's pattern and where it comes from, for messages.
  var summary: String {
    let pattern = state.withLock { $0.pattern }?.summary ?? ""
    return "\(pattern) (\(recording.map { "\($0), " } ?? "")\(site))"
  }
}
