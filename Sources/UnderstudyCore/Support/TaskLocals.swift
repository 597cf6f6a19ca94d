import Foundation

/// A task-local variable whose type is not known.
package protocol AnyTaskLocal: AnyObject, Sendable {
  /// Its value here, and the bytes of that, which identify the objects in it.
  var snapshot: (value: any Sendable, bytes: [UInt8]) { get }

  /// A function that runs its argument with the value that the variable has here.
  func capture() -> @Sendable (() -> Void) -> Void
}

extension TaskLocal: AnyTaskLocal {
  package var snapshot: (value: any Sendable, bytes: [UInt8]) {
    let value = get()
    return (value, withUnsafeBytes(of: value, Array.init))
  }

  package func capture() -> @Sendable (() -> Void) -> Void {
    { [value = get()] in self.withValue(value, operation: $0) }
  }
}

/// Lists the task-local variables that are bound here. Swift Testing keeps its state in private ones.
///
/// The runtime keeps bindings in a linked list, whose items are a link, a key, a type and the value.
/// Two bindings of our own check that layout on each call. Where it differs, the list is empty.
package enum TaskLocals {
  package struct Binding {
    package let variable: any AnyTaskLocal
    /// The type of the variable, with module names.
    package let typeName: String
    /// Whether this task made it, and not the parent of a child task.
    let isOwn: Bool

    package var isOfSwiftTesting: Bool {
      typeName.contains("<Testing.") || typeName.contains("(Testing.")
    }
  }

  private typealias Find = @convention(c) (UnsafeRawPointer?) -> UnsafeRawPointer?

  private static let find = dlsym(dlopen(nil, RTLD_NOW), "swift_task_localValueGet").map {
    unsafeBitCast($0, to: Find.self)
  }
  private static let outer = TaskLocal(wrappedValue: 0)
  private static let inner = TaskLocal(wrappedValue: 0)
  private static let known = Locked<[UInt: (variable: any AnyTaskLocal, typeName: String)]>([:])
  private static let word = MemoryLayout<UInt>.size

  /// The innermost binding comes first.
  package static var bound: [Binding] {
    guard let find else { return [] }
    return outer.withValue(1) {
      inner.withValue(1) {
        guard let first = item(of: inner, find), let second = item(of: outer, find),
          next(after: first) == second
        else { return [] }
        var (bindings, isOwn, item) = ([Binding](), true, next(after: second))
        while let current = item {
          // The highest spare bit of a link marks an item that only leads to the parent's.
          let key = current.load(as: Int.self) & (word / 2) == 0 ? key(of: current) : nil
          if let key, find(key) != nil {
            if let (variable, name) = describe(key) {
              bindings.append(Binding(variable: variable, typeName: name, isOwn: isOwn))
            }
          } else {
            isOwn = false
          }
          item = next(after: current)
        }
        return bindings
      }
    }
  }

  private static func item(of variable: TaskLocal<Int>, _ find: Find) -> UnsafeRawPointer? {
    let wanted = UnsafeRawPointer(Unmanaged.passUnretained(variable).toOpaque())
    guard let item = find(wanted)?.advanced(by: -3 * word) else { return nil }
    return key(of: item) == wanted ? item : nil
  }

  private static func key(of item: UnsafeRawPointer) -> UnsafeRawPointer? {
    item.load(fromByteOffset: word, as: UnsafeRawPointer?.self)
  }

  private static func next(after item: UnsafeRawPointer) -> UnsafeRawPointer? {
    UnsafeRawPointer(bitPattern: item.load(as: Int.self) & -word)
  }

  private static func describe(_ key: UnsafeRawPointer) -> (any AnyTaskLocal, String)? {
    known.withLock { known in
      if let found = known[UInt(bitPattern: key)] { return found }
      let object = Unmanaged<AnyObject>.fromOpaque(key).takeUnretainedValue()
      guard let variable = object as? any AnyTaskLocal else { return nil }
      known[UInt(bitPattern: key)] = (variable, _typeName(type(of: object), qualified: true))
      return known[UInt(bitPattern: key)]
    }
  }
}
