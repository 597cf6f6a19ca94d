/// The record of calls and the fixed answers that every form of method stub has.
///
/// Make a ``MethodStub``, ``ThrowingMethodStub``, ``AsyncMethodStub`` or
/// ``AsyncThrowingMethodStub`` to match the method. For several arguments, use a tuple as `Input`.
///
/// Sendable because all that changes, in subclasses too, is in the locked `state`.
public class StubbedMethod<Input, Output>: @unchecked Sendable {
  enum Answer {
    case result(Result<Output, any Error>)
    case computed((Input) throws -> Output)
    case awaited((Input) async throws -> Output)
  }

  private enum Plan {
    case always(Answer)
    case inOrder(ArraySlice<Answer>, total: Int, site: CallSite)
    case none

    var hasPlaceInList: Bool {
      if case .inOrder(let answers, _, _) = self { !answers.isEmpty } else { false }
    }
  }

  /// The plan is handed to the one call that waits for it.
  private typealias Release = Wait<Result<UncheckedSendable<Plan>, any Error>>

  private struct State {
    var plan: Plan
    var calls: [Input] = []
    var hold: AnswerHold?

    /// Returns the plan for one call, and moves a list on to its next answer.
    mutating func takePlan() -> Plan {
      guard case .inOrder(let answers, let total, let site) = plan else { return plan }
      defer { plan = .inOrder(answers.dropFirst(), total: total, site: site) }
      return plan
    }
  }

  let context: MockContext
  private let state: Locked<State>
  private let mailbox = Mailbox<Input>()

  init(_ answer: Answer?, isAsync: Bool, at site: CallSite) {
    context = MockContext("method stub", kind: .event, timeline: nil, at: site, mayWait: isAsync)
    state = Locked(State(plan: answer.map(Plan.always) ?? .none))
  }

  /// The input of every call so far, in order.
  public var calls: [Input] { state.withLock { $0.calls } }

  /// How long the stub's waits may last before they fail the test.
  public var limits: Timeline.Limits {
    get { context.limits }
    set { context.limits = newValue }
  }

  /// Returns the input of the oldest call that it has not returned, and waits for one if need be.
  ///
  /// If none comes within `limit`, by default `limits.stuck`, the test fails and this throws.
  @discardableResult
  public func nextCall(
    within limit: Duration? = nil, isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> Input {
    try await mailbox.next(
      "a call of the stub", within: limit, in: context, at: CallSite(fileID, filePath, line)
    ) {
      Wording.paragraphs(
        "Expected another call of the stub, but \($0.reason).", listOfCalls,
        $0.advice ?? "If the code makes the call after a delay, advance the timeline first.")
    }
  }

  /// The calls so far for a failure to show, if there are any.
  var listOfCalls: String? {
    let calls = calls
    return calls.isEmpty ? nil : "Calls made:\n" + Wording.list(calls.lazy.map(Wording.value))
  }

  /// Answers every later call with `value`.
  public func returns(_ value: Output) { always(.result(.success(value))) }

  /// Answers the next calls with `values`, one each. A call after the last fails the test.
  public func returns(
    inOrder values: [Output],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    inOrder(values.map(Result.success), at: CallSite(fileID, filePath, line))
  }

  func always(_ answer: Answer) {
    context.checkOwner()
    state.replace(\.plan, with: .always(answer))
  }

  func inOrder(_ results: [Result<Output, any Error>], at site: CallSite) {
    context.checkOwner(at: site)
    guard !results.isEmpty else {
      return context.fail("The list of answers is empty. Pass at least one.", at: site)
    }
    state.replace(
      \.plan, with: .inOrder(results.map(Answer.result)[...], total: results.count, site: site))
  }

  func addHold() -> AnswerHold {
    context.checkOwner()
    let hold = AnswerHold()
    state.replace(\.hold, with: hold)
    return hold
  }

  func respond(to input: Input) throws -> Output {
    let (plan, number) = record(input)
    mailbox.add(input)
    return try give(answer(by: plan, to: input, number: number), to: input)
  }

  func respond(
    awaiting input: Input, isolation: isolated (any Actor)? = #isolation
  ) async throws -> Output {
    var (plan, number) = record(input)
    let release = waitForRelease(ofCall: number, planned: plan)
    mailbox.add(input)
    if let release { plan = try await release.outcome().get().get().value }
    let answer = try answer(by: plan, to: input, number: number)
    guard case .awaited(let compute) = answer else { return try give(answer, to: input) }
    // This task hands the input over and waits for the output, so neither is used twice at once.
    let call = UncheckedSendable { UncheckedSendable(try await compute(input)) }
    return try await call.value().value
  }

  private func record(_ input: Input) -> (Plan, number: Int) {
    state.withLock { state in
      state.calls.append(input)
      return (state.takePlan(), state.calls.count)
    }
  }

  /// If a hold keeps this call back, returns a wait for the plan that applies when it is released.
  private func waitForRelease(ofCall number: Int, planned: Plan) -> Release? {
    guard let hold = state.withLock({ $0.hold }) else { return nil }
    let (release, planned) = (Release(), UncheckedSendable(planned))
    let isHeld = hold.keeps { [weak state] in
      guard let state, !release.hasEnded else { return }
      // The test may have changed the answer meanwhile. A call that already has an answer from a
      // list keeps it.
      let plan = planned.value.hasPlaceInList ? planned.value : state.withLock { $0.takePlan() }
      release.answer(.success(UncheckedSendable(plan)))
    }
    guard isHeld else { return nil }
    let limit = context.scheduleAwaited(
      after: .never, label: "call \(number) of the stub is held: call release()",
      giveUp: { release.answer(.failure($0)) }, {})
    release.whenEnded { _ in limit.cancel() }
    return release
  }

  private func give(_ answer: Answer, to input: Input) throws -> Output {
    switch answer {
    case .result(let result): try result.get()
    case .computed(let compute): try compute(input)
    case .awaited: throw UnansweredCall()
    }
  }

  private func answer(by plan: Plan, to input: Input, number: Int) throws -> Answer {
    var call: String { "Call \(number), with \(Wording.value(input)), has no answer" }
    switch plan {
    case .always(let answer): return answer
    case .inOrder(let answers, let total, let site):
      if let answer = answers.first { return answer }
      context.fail(
        """
        \(call): the stub has already given the \(Wording.count(total, "answer")) in its list.

        If the call is right, add an answer, or use returns(_:) to answer every call.
        """, at: site)
    case .none:
      context.fail(
        """
        \(call): the stub was given none.

        If the call is right, provide for it with returns(_:), fail(_:) or answers(_:).
        """)
    }
    throw UnansweredCall()
  }

  // MARK: Checks

  /// Fails the test unless the stub has been called `count` times: a number, or a range.
  public func expectCalled(
    count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(count, nil, at: CallSite(fileID, filePath, line)) { _ in true }
  }

  /// Fails the test if the stub has been called.
  public func expectNotCalled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectCalled(count: 0, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fails the test unless `count` of the calls so far satisfy `isMatch`.
  public func expectCalled(
    count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    where isMatch: (Input) -> Bool
  ) {
    expect(count, "with matching input", at: CallSite(fileID, filePath, line), isMatch)
  }

  /// Fails the test unless `count` of the calls so far had these arguments.
  ///
  /// For a tuple with labels, use `expectCalled { $0 == ("ada", "secret") }`.
  public func expectCalled<First: Equatable, Second: Equatable, each Rest: Equatable>(
    with input: (First, Second, repeat each Rest), count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) where Input == (First, Second, repeat each Rest) {
    expect(count, "with \(Wording.value(input))", at: CallSite(fileID, filePath, line)) {
      areEqualTuples($0, input)
    }
  }

  /// Fails the test unless the calls so far had exactly these arguments, in this order.
  public func expectCalls<First: Equatable, Second: Equatable, each Rest: Equatable>(
    _ inputs: [(First, Second, repeat each Rest)],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) where Input == (First, Second, repeat each Rest) {
    expect(inputs, at: CallSite(fileID, filePath, line)) { areEqualTuples($0, $1) }
  }

  private func expect(
    _ count: any ExpectedCount, _ condition: String?, at site: CallSite, _ isMatch: (Input) -> Bool
  ) {
    context.checkOwner(at: site)
    let check = CountCheck(count)
    if let misuse = check.misuse { return context.fail(misuse, at: site) }
    let calls = calls
    let found = calls.filter(isMatch).count
    guard !check.allows(found) else { return }
    let expected = check.phrase(toBe: "called") + (condition.map { " " + $0 } ?? "")
    let actual = found == 0 ? "never called" : "called \(Wording.times(found))"
    let headline =
      "Expected the stub \(expected), but it was \(actual)"
      + (condition == nil || calls.isEmpty ? "." : " that way.")
    context.fail(Wording.paragraphs(headline, details), at: site)
  }

  private func expect(_ inputs: [Input], at site: CallSite, _ areEqual: (Input, Input) -> Bool) {
    context.checkOwner(at: site)
    let calls = calls
    let index = zip(calls, inputs).prefix { areEqual($0, $1) }.count
    guard index < max(calls.count, inputs.count) else { return }
    let expected =
      index < inputs.count
      ? "call \(index + 1) to be made with \(Wording.value(inputs[index]))" : "no call \(index + 1)"
    let actual = index < calls.count ? "made with \(Wording.value(calls[index]))" : "never made"
    context.fail(
      Wording.paragraphs("Expected \(expected), but it was \(actual).", details),
      at: site)
  }

  private var details: String {
    listOfCalls ?? "If a task makes the call later, await that work first."
  }
}

extension StubbedMethod where Input: Equatable {
  /// Fails the test unless `count` of the calls so far had `input`.
  public func expectCalled(
    with input: Input, count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(count, "with \(Wording.value(input))", at: CallSite(fileID, filePath, line)) {
      $0 == input
    }
  }

  /// Fails the test unless the calls so far had exactly these inputs, in this order.
  public func expectCalls(
    _ inputs: [Input],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expect(inputs, at: CallSite(fileID, filePath, line), ==)
  }
}

/// Compares two tuples of one type, whose elements the caller's signature has made `Equatable`.
private func areEqualTuples(_ left: Any, _ right: Any) -> Bool {
  func isEqual<Value: Equatable>(_ left: Value, _ right: Any) -> Bool {
    (right as? Value).map { $0 == left } ?? false
  }
  return zip(Mirror(reflecting: left).children, Mirror(reflecting: right).children).allSatisfy {
    guard let value = $0.value as? any Equatable else { return false }
    return isEqual(value, $1.value)
  }
}

/// What the code under test gets from a call that has failed the test.
private struct UnansweredCall: Error, CustomStringConvertible {
  var description: String { "The method stub has no answer for this call." }
}
