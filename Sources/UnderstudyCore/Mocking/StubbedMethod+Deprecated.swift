// These are disfavored so that a call which leaves `times` out is not taken for one of them.
extension StubbedMethod {
  /// Fails the test unless the stub has been called exactly `times` times.
  @_disfavoredOverload
  @available(*, deprecated, renamed: "expectCalled(count:fileID:filePath:line:)")
  public func expectCalled(
    times: Int = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectCalled(count: times, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fails the test unless exactly `times` of the calls so far satisfy `isMatch`.
  @_disfavoredOverload
  @available(*, deprecated, renamed: "expectCalled(count:fileID:filePath:line:where:)")
  public func expectCalled(
    times: Int = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    where isMatch: (Input) -> Bool
  ) {
    expectCalled(count: times, fileID: fileID, filePath: filePath, line: line, where: isMatch)
  }
}

extension StubbedMethod where Input: Equatable {
  /// Fails the test unless exactly `times` of the calls so far had `input`.
  @_disfavoredOverload
  @available(*, deprecated, renamed: "expectCalled(with:count:fileID:filePath:line:)")
  public func expectCalled(
    with input: Input, times: Int = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectCalled(with: input, count: times, fileID: fileID, filePath: filePath, line: line)
  }
}

extension ThrowingMethodStub {
  /// Makes every later call throw `error`.
  @available(*, deprecated, renamed: "fail(_:)")
  public func fails(with error: any Error) { fail(error) }
}

extension AsyncThrowingMethodStub {
  /// Makes every later call throw `error`.
  @available(*, deprecated, renamed: "fail(_:)")
  public func fails(with error: any Error) { fail(error) }
}
