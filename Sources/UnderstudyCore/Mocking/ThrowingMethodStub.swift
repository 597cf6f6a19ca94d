/// Stands in for a throwing method: it records each call and gives the answer that the test chose.
///
/// Sendable because its superclass locks all that changes.
public final class ThrowingMethodStub<Input, Output>: StubbedMethod<Input, Output>,
  @unchecked Sendable
{
  /// Makes a stub that answers every call with `value` until it is told otherwise.
  public init(
    returning value: Output,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    super.init(.result(.success(value)), isAsync: false, at: CallSite(fileID, filePath, line))
  }

  /// Makes a stub with no answer. A call fails the test until it is given one.
  public init(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    super.init(nil, isAsync: false, at: CallSite(fileID, filePath, line))
  }

  /// Makes every later call throw `error`.
  public func fail(_ error: any Error) { always(.result(.failure(error))) }

  /// Answers or throws for the next calls, one result each. A call after the last fails the test.
  public func answers(
    inOrder results: [Result<Output, any Error>],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    inOrder(results, at: CallSite(fileID, filePath, line))
  }

  /// Answers every later call with what `compute` makes of its input.
  public func answers(_ compute: @escaping @Sendable (Input) throws -> Output) {
    always(.computed(compute))
  }

  /// Records a call and answers it.
  @discardableResult
  public func callAsFunction(_ input: Input) throws -> Output {
    try respond(to: input)
  }

  /// Records a call to a method without arguments and answers it.
  @discardableResult
  public func callAsFunction() throws -> Output where Input == Void {
    try self(())
  }

  /// Records a call with several arguments, as a tuple, and answers it.
  @discardableResult
  public func callAsFunction<First, Second, each Rest>(
    _ first: First, _ second: Second, _ rest: repeat each Rest
  ) throws -> Output where Input == (First, Second, repeat each Rest) {
    try self((first, second, repeat each rest))
  }
}
