internal import CUnderstudyZlib
import Foundation

/// Decodes one gzip or deflate body with the system's zlib, a piece at a time.
final class Inflater {
  enum Failure: Error {
    case damaged
    case tooLarge
  }

  /// The most that one body may decode to, so that a small one cannot fill the memory.
  static let sizeLimit = 256 << 20

  /// zlib keeps a pointer to this, so it must not move.
  private let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
  private let limit: Int
  private var hasStarted = false
  /// Whether the pieces so far are a whole body.
  private(set) var isComplete = false
  private var decodedCount = 0

  init(limit: Int = sizeLimit) {
    self.limit = limit
    stream.initialize(to: z_stream())
  }

  deinit {
    inflateEnd(stream)
    stream.deallocate()
  }

  /// Decodes a whole body.
  static func decode(_ body: Data, limit: Int = sizeLimit) throws -> Data {
    let inflater = Inflater(limit: limit)
    let decoded = try inflater.decode(piece: body)
    guard inflater.isComplete else { throw Failure.damaged }
    return decoded
  }

  func decode(piece: Data) throws -> Data {
    guard let first = piece.first else { return Data() }
    guard piece.count <= UInt32.max else { throw Failure.tooLarge }
    if !hasStarted { try start(with: first) }
    var (decoded, buffer) = (Data(), [UInt8](repeating: 0, count: 65_536))
    try piece.withUnsafeBytes { (input: UnsafeRawBufferPointer) in
      stream.pointee.next_in = .init(mutating: input.bindMemory(to: UInt8.self).baseAddress)
      stream.pointee.avail_in = UInt32(input.count)
      repeat {
        // A gzip body may be several members, one after the other.
        if isComplete { inflateReset(stream) }
        try buffer.withUnsafeMutableBufferPointer { try fill($0, appendingTo: &decoded) }
      } while stream.pointee.avail_in > 0 || stream.pointee.avail_out == 0 && !isComplete
    }
    return decoded
  }

  /// Servers send "deflate" with zlib's header and without, so the first byte decides.
  private func start(with first: UInt8) throws {
    let hasHeader = first == 0x1F || first & 0x8F == Z_DEFLATED
    let windowBits = hasHeader ? MAX_WBITS + 32 : -MAX_WBITS
    let size = Int32(MemoryLayout<z_stream>.size)
    guard inflateInit2_(stream, windowBits, zlibVersion(), size) == Z_OK else {
      throw Failure.damaged
    }
    hasStarted = true
  }

  private func fill(_ buffer: UnsafeMutableBufferPointer<UInt8>, appendingTo decoded: inout Data)
    throws
  {
    (stream.pointee.next_out, stream.pointee.avail_out) = (buffer.baseAddress, UInt32(buffer.count))
    let status = inflate(stream, Z_NO_FLUSH)
    guard [Z_OK, Z_STREAM_END, Z_BUF_ERROR].contains(status) else { throw Failure.damaged }
    isComplete = status == Z_STREAM_END
    let count = buffer.count - Int(stream.pointee.avail_out)
    decodedCount += count
    guard decodedCount <= limit else { throw Failure.tooLarge }
    decoded.append(UnsafeBufferPointer(rebasing: buffer[..<count]))
  }
}
