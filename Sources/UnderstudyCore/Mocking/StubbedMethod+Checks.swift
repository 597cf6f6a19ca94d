extension StubbedMethod {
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
