extension StubbedMethod {
  /// Fails the test unless the stub has been called exactly `times` times.
  public func expectCalled(
    times: Int = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectCalled(times: times, fileID: fileID, filePath: filePath, line: line, nil) { _ in true }
  }

  /// Fails the test if the stub has been called.
  public func expectNotCalled(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectCalled(times: 0, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fails the test unless exactly `times` of the calls so far satisfy `isMatch`.
  public func expectCalled(
    times: Int = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    where isMatch: (Input) -> Bool
  ) {
    expectCalled(
      times: times, fileID: fileID, filePath: filePath, line: line, "with matching input", isMatch)
  }

  private func expectCalled(
    times: Int, fileID: StaticString, filePath: StaticString, line: UInt, _ condition: String?,
    _ isMatch: (Input) -> Bool
  ) {
    let site = CallSite(fileID, filePath, line)
    reporter.checkOwner(at: site)
    guard times >= 0 else {
      return reporter.fail(
        "The number of calls is negative: \(times). Pass zero or more.", at: site)
    }
    let calls = calls
    let count = calls.filter(isMatch).count
    guard count != times else { return }
    let expected = times == 0 ? "not to be called" : "to be called \(Wording.times(times))"
    let actual = count == 0 ? "never called" : "called \(Wording.times(count))"
    let headline =
      "Expected the stub \(expected)\(condition.map { " " + $0 } ?? ""), but it was \(actual)"
      + (condition == nil || calls.isEmpty ? "." : " that way.")
    reporter.fail(Wording.paragraphs(headline, Self.describe(calls)), at: site)
  }

  private static func describe(_ calls: [Input]) -> String {
    guard !calls.isEmpty else { return "If a task makes the call later, await that work first." }
    return "Calls made:\n" + Wording.list(calls.lazy.map(Wording.value))
  }
}

extension StubbedMethod where Input: Equatable {
  /// Fails the test unless exactly `times` of the calls so far had `input`.
  public func expectCalled(
    with input: Input, times: Int = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectCalled(
      times: times, fileID: fileID, filePath: filePath, line: line, "with \(Wording.value(input))"
    ) { $0 == input }
  }

  /// Fails the test unless the calls so far had exactly these inputs, in this order.
  public func expectCalls(
    _ inputs: [Input],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    reporter.checkOwner(at: site)
    let calls = calls
    guard calls != inputs else { return }
    let index = zip(calls, inputs).prefix { $0 == $1 }.count
    let expected =
      index < inputs.count
      ? "call \(index + 1) to be made with \(Wording.value(inputs[index]))" : "no call \(index + 1)"
    let actual = index < calls.count ? "made with \(Wording.value(calls[index]))" : "never made"
    reporter.fail(
      Wording.paragraphs("Expected \(expected), but it was \(actual).", Self.describe(calls)),
      at: site)
  }
}
