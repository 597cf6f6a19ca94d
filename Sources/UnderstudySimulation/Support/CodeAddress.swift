import CUnderstudySimulation
import Foundation

/// A place in the program's code.
struct CodeAddress: Hashable, Sendable {
  struct Description {
    let function: String
    /// Nil if there is no debug information.
    let site: CallSite?
    /// Whether it is the app's or the test's code, and not this package's or the standard library's.
    let isUsers: Bool

    var text: String { site.map { "\(function) (\($0))" } ?? function }
  }

  private static let known = Locked<[CodeAddress: Description?]>([:])

  let value: UInt

  init(_ pointer: UnsafeRawPointer?) { value = UInt(bitPattern: pointer) }

  /// A call's return address may belong to the next line.
  init(returningTo pointer: UnsafeMutableRawPointer?) { self.init(pointer?.advanced(by: -1)) }

  /// The first of these places that is in the user's code.
  static func firstOfUsers(in addresses: [CodeAddress]) -> Description? {
    let known = describe(Set(addresses))
    let users = addresses.compactMap { known[$0] }.filter(\.isUsers)
    return users.first { $0.site != nil } ?? users.first
  }

  /// Looks the addresses up with the system's own tool, which takes about a second the first time.
  static func describe(_ addresses: Set<CodeAddress>) -> [CodeAddress: Description] {
    let new = known.withLock { known in addresses.filter { known[$0] == nil } }
    var found: [CodeAddress: Description] = [:]
    if !new.isEmpty { RealWork.run { found = Symbolizer.describe(Array(new)) } }
    return known.withLock { known in
      for address in new { known[address] = .some(found[address]) }
      return addresses.reduce(into: [:]) { $0[$1] = known[$1] ?? nil }
    }
  }
}

/// The calls that led somewhere, the nearest first. It is taken often and seldom read, so it stays raw.
///
/// Sendable because its addresses are never followed.
struct CallStack: @unchecked Sendable {
  static let empty = CallStack(us_call_stack())

  private let raw: us_call_stack

  init(_ raw: us_call_stack) { self.raw = raw }

  /// The calls that led to the replaced function which the thread called last.
  static var current: CallStack { CallStack(us_callers()) }

  var addresses: [CodeAddress] {
    withUnsafeBytes(of: raw.addresses) { bytes in
      bytes.bindMemory(to: UnsafeMutableRawPointer?.self).prefix(Int(raw.count))
        .map(CodeAddress.init(returningTo:))
    }
  }

  /// The nearest call in the user's code. Finding it is slow.
  var firstOfUsers: CodeAddress.Description? { CodeAddress.firstOfUsers(in: addresses) }
}
