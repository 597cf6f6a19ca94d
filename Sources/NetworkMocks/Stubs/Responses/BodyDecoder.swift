import Foundation

/// Undoes a response's `Content-Encoding` as its pieces arrive, as `URLSession` does.
///
/// It throws a `Misuse` for what is beyond the mock, and another error for a damaged body.
final class BodyDecoder: Sendable {
  private struct State {
    /// Nil until the first bytes are known.
    var isCompressed: Bool?
    var hasStarted = false
    let inflater = Inflater()
  }

  private let coding: ContentCoding
  private let state: Locked<State>

  /// Nil if there is nothing to undo.
  init?(for plan: ResponsePlan) {
    guard !plan.isDecoded, let coding = ContentCoding(plan.headers["Content-Encoding"]) else {
      return nil
    }
    let body = plan.streamed?.reduce(into: Data()) { $0 += $1.data } ?? plan.body
    self.coding = coding
    state = Locked(State(isCompressed: body.isEmpty ? nil : coding.isApplied(to: body)))
  }

  func decode(_ piece: Data) throws -> Data {
    guard coding.isSupported else { throw coding.unsupported }
    return try state.withLock { state in
      // Alone, zlib's first bytes would pass for text.
      let isHeader = coding.name == "deflate" && piece.count <= 2 && piece.first == 0x78
      state.isCompressed = state.isCompressed ?? (isHeader || coding.isApplied(to: piece))
      guard state.isCompressed == true else { return piece }
      state.hasStarted = true
      do {
        return try state.inflater.decode(piece: piece)
      } catch Inflater.Failure.tooLarge {
        throw ContentCoding.tooLarge
      }
    }
  }

  func finish() throws {
    let isCutOff = state.withLock { $0.hasStarted && !$0.inflater.isComplete }
    if isCutOff { throw Inflater.Failure.damaged }
  }
}
