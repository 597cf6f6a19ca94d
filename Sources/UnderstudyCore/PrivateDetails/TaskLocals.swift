import Testing

/// A task-local variable whose type is not known.
package protocol AnyTaskLocal: AnyObject, Sendable {
  /// The current value and its raw bytes. Two snapshots with equal bytes refer to the same objects.
  var snapshot: (value: any Sendable, bytes: [UInt8]) { get }

  /// Returns a function that runs its argument with the variable bound to its current value.
  func capture() -> @Sendable (() -> Void) -> Void
}

extension TaskLocal: AnyTaskLocal {
  package var snapshot: (value: any Sendable, bytes: [UInt8]) {
    let value = get()
    return (value, withUnsafeBytes(of: value, Array.init))
  }

  package func capture() -> @Sendable (() -> Void) -> Void {
    { [value = get()] in self.bind(value, during: $0) }
  }
}

/// Lists the task-local variables that are bound, since Swift Testing keeps its state in private ones.
///
/// The runtime keeps bindings in a linked list. An item is a link, a key, a type and then the value,
/// and the low bits of the link say what kind of item it is. The head of the list is found by adding
/// two bindings, which also check that layout. Where it differs, the result is empty.
package enum TaskLocals {
  package struct Binding {
    package let variable: any AnyTaskLocal
    /// The type of the variable, with module names.
    package let typeName: String
    /// Whether the current task made the binding. A child task also sees those of its parent.
    let isOwn: Bool

    package var isOfSwiftTesting: Bool { holdsType(fromModule: TaskLocals.testingModule) }

    /// Whether the value's type, or the first parameter of a function, is declared in that module.
    func holdsType(fromModule module: Substring) -> Bool {
      typeName.contains("<\(module).") || typeName.contains("(\(module).")
    }
  }

  /// It is `Testing_toolchain` in a toolchain from swift.org on a Mac, and otherwise `Testing`.
  private static let testingModule = String(reflecting: Test.self).prefix { $0 != "." }

  /// Returns the address of the value that is bound to a key, if there is one.
  private typealias Find = @convention(c) (UnsafeRawPointer?) -> UnsafeRawPointer?

  private static let find = runtimeSymbol("swift_task_localValueGet").map {
    unsafeBitCast($0, to: Find.self)
  }
  private static let outer = TaskLocal(wrappedValue: 0)
  private static let inner = TaskLocal(wrappedValue: 0)
  private static let known = Locked<[UInt: (variable: any AnyTaskLocal, typeName: String)]>([:])
  private static let word = MemoryLayout<UInt>.size

  /// The innermost binding comes first.
  package static var bound: [Binding] {
    guard let find else { return [] }
    return outer.bind(1) {
      inner.bind(1) {
        guard let first = item(of: inner, find), let second = item(of: outer, find),
          next(after: first) == second
        else { return [] }
        var (bindings, isOwn, item) = ([Binding](), true, next(after: second))
        while let current = item {
          // A marker, such as the one before the parent's items, has no key. Newer runtimes show
          // that in the highest spare bit of the link, and older ones store a null key.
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
      // A key is the `TaskLocal` itself, which unlike a task is an instance of a class.
      let object = Unmanaged<AnyObject>.fromOpaque(key).takeUnretainedValue()
      guard let variable = object as? any AnyTaskLocal else { return nil }
      known[UInt(bitPattern: key)] = (variable, String(reflecting: type(of: object)))
      return known[UInt(bitPattern: key)]
    }
  }
}
