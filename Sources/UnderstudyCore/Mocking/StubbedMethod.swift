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
  }

  let reporter: FailureReporter
  private let state: Locked<(plan: Plan, calls: [Input])>

  init(_ answer: Answer?, at site: CallSite) {
    reporter = FailureReporter("method stub", at: site)
    state = Locked((answer.map(Plan.always) ?? .none, []))
  }

  /// The input of every call so far, in order.
  public var calls: [Input] { state.withLock { $0.calls } }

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
    reporter.checkOwner()
    state.replace(\.plan, with: .always(answer))
  }

  func inOrder(_ results: [Result<Output, any Error>], at site: CallSite) {
    reporter.checkOwner(at: site)
    guard !results.isEmpty else {
      return reporter.fail("The list of answers is empty. Pass at least one.", at: site)
    }
    state.replace(
      \.plan, with: .inOrder(results.map(Answer.result)[...], total: results.count, site: site))
  }

  func respond(to input: Input) throws -> Output { try give(takeAnswer(for: input), to: input) }

  func respond(
    awaiting input: Input, isolation: isolated (any Actor)? = #isolation
  ) async throws -> Output {
    let answer = try takeAnswer(for: input)
    guard case .awaited(let compute) = answer else { return try give(answer, to: input) }
    // This task hands the input over and waits for the output, so neither is used twice at once.
    let call = UncheckedSendable { UncheckedSendable(try await compute(input)) }
    return try await call.value().value
  }

  private func give(_ answer: Answer, to input: Input) throws -> Output {
    switch answer {
    case .result(let result): try result.get()
    case .computed(let compute): try compute(input)
    case .awaited: throw UnansweredCall()
    }
  }

  private func takeAnswer(for input: Input) throws -> Answer {
    let (plan, number) = state.withLock { state in
      state.calls.append(input)
      let plan = state.plan
      if case .inOrder(let answers, let total, let site) = plan {
        state.plan = .inOrder(answers.dropFirst(), total: total, site: site)
      }
      return (plan, state.calls.count)
    }
    var call: String { "Call \(number), with \(Wording.value(input)), has no answer" }
    switch plan {
    case .always(let answer): return answer
    case .inOrder(let answers, let total, let site):
      if let answer = answers.first { return answer }
      reporter.fail(
        """
        \(call): the stub has already given the \(Wording.count(total, "answer")) in its list.

        If the call is right, add an answer, or use returns(_:) to answer every call.
        """, at: site)
    case .none:
      reporter.fail(
        """
        \(call): the stub was given none.

        If the call is right, provide for it with returns(_:), fail(_:) or answers(_:).
        """)
    }
    throw UnansweredCall()
  }
}

/// What the code under test gets from a call that has failed the test.
private struct UnansweredCall: Error, CustomStringConvertible {
  var description: String { "The method stub has no answer for this call." }
}
