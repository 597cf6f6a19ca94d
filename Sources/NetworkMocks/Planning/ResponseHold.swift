/// Keeps a stub's responses back until the test lets them go, to check loading states and races.
///
/// A request that is held can still be cancelled, and still times out.
public final class ResponseHold: Sendable {
  let answers = AnswerHold()

  init() {}

  /// Lets the waiting responses go in order, and holds no later ones.
  public func release() { answers.release() }

  /// Lets one response go, now or as soon as its request arrives.
  ///
  /// `index` tells which of the requests that reach this hold, counting from 0.
  public func release(
    at index: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    answers.release(at: index, fileID: fileID, filePath: filePath, line: line)
  }
}
