import Foundation

/// A JSON value that is written the same way on every platform.
///
/// `JSONSerialization` raises an exception on a bad value, confuses `true` with 1, and needs many
/// times a file's size in memory.
enum JSON: Sendable, Equatable {
  case null
  case bool(Bool)
  /// The number as it was written, which keeps 64-bit identifiers exact.
  case number(String)
  case string(String)
  case array([JSON])
  case object([String: JSON])

  /// How deep a value may nest. It keeps recursion well inside a thread's stack.
  static let depthLimit = 128

  init(parsing data: Data) throws {
    self = try JSONReader.read(data) { try $0.value() }
  }

  subscript(key: String) -> JSON? {
    if case .object(let members) = self { members[key] } else { nil }
  }

  var string: String? {
    if case .string(let text) = self { text } else { nil }
  }
}
