import Foundation

/// A place in the program's code.
struct CodeAddress: Hashable, Sendable {
  struct Description {
    let function: String
    /// Such as "Cache.swift:20", if there is debug information.
    let line: String?
    /// Whether it is the app's or the test's code, and not this package's or the standard library's.
    let isUsers: Bool

    var text: String { line.map { "\(function) (\($0))" } ?? function }
  }

  private static let known = Locked<[CodeAddress: Description?]>([:])

  let value: UInt

  init(_ pointer: UnsafeRawPointer?) { value = UInt(bitPattern: pointer) }

  /// Looks the addresses up with the system's own tool, which takes about a second the first time.
  static func describe(_ addresses: Set<CodeAddress>) -> [CodeAddress: Description] {
    let new = Array(addresses.subtracting(known.value.keys))
    var found: [CodeAddress: Description] = [:]
    if !new.isEmpty { RealWork.run { found = Symbolizer.describe(new) } }
    return known.withLock { known in
      for address in new { known[address] = .some(found[address]) }
      return known.filter { addresses.contains($0.key) }.compactMapValues { $0 }
    }
  }
}
