import Foundation

/// A piece of a body, and the time that passes before it arrives.
struct Chunk: Sendable {
  var data: Data
  var gap: Duration = .zero

  /// The most pieces into which a bandwidth cuts one chunk, which bounds the number of events.
  private static let pieceLimit = 1_000

  /// Chunks that arrive at even intervals, the last of them after exactly `duration`.
  static func spreading(_ pieces: [Data], over duration: Duration) -> [Chunk] {
    func time(of count: Int) -> Duration {
      .nanoseconds((duration * count / pieces.count).nanoseconds)
    }
    return pieces.enumerated().map { Chunk(data: $1, gap: time(of: $0 + 1) - time(of: $0)) }
  }

  /// The chunk in pieces of about a tenth of a second each. They are slices, and copy nothing.
  func paced(bytesPerSecond: Int) -> [Chunk] {
    let size = max(bytesPerSecond / 10, data.count / Self.pieceLimit + 1)
    func time(of bytes: Int) -> Duration {
      .nanoseconds((Duration.seconds(bytes) / bytesPerSecond).nanoseconds)
    }
    return stride(from: 0, to: data.count, by: size).map { start in
      let piece = data.dropFirst(start).prefix(size)
      let transfer = time(of: start + piece.count) - time(of: start)
      return Chunk(data: piece, gap: transfer + (start == 0 ? gap : .zero))
    }
  }
}

extension ResponsePlan {
  /// The body as it arrives, up to the point at which the connection drops.
  func chunks(bytesPerSecond: Int?) -> [Chunk] {
    var chunks = streamed ?? (body.isEmpty ? [] : [Chunk(data: body)])
    if case .dropped(let limit) = ending {
      var left = limit ?? chunks.reduce(0) { $0 + $1.data.count } / 2
      chunks = chunks.compactMap { chunk in
        defer { left -= min(left, chunk.data.count) }
        return left > 0 ? Chunk(data: Data(chunk.data.prefix(left)), gap: chunk.gap) : nil
      }
    }
    guard let bytesPerSecond else { return chunks }
    // An app expects the indices of what it receives to start at zero.
    return chunks.flatMap { $0.paced(bytesPerSecond: bytesPerSecond) }
      .map { Chunk(data: Data($0.data), gap: $0.gap) }
  }
}
