// The functions of the Objective-C runtime that the adapter uses, as Apple documents them, over a
// table in which a test defines class methods.

// swift-format-ignore-file: AlwaysUseLowerCamelCase

import Foundation

public typealias IMP = OpaquePointer
public typealias Method = OpaquePointer

/// Like the real one, it is a pointer to the selector's unique name.
public struct Selector {
  let name: UnsafePointer<CChar>
}

public func sel_registerName(_ str: UnsafePointer<CChar>) -> Selector {
  StandInRuntime.lock.withLock {
    let key = String(cString: str)
    let selector = StandInRuntime.selectors[key] ?? Selector(name: strdup(str))
    StandInRuntime.selectors[key] = selector
    return selector
  }
}

public func class_getClassMethod(_ cls: AnyClass?, _ name: Selector) -> Method? {
  StandInRuntime.lock.withLock {
    cls.flatMap { StandInRuntime.methods[StandInRuntime.key($0, name)] }
  }
}

public func class_getInstanceMethod(_ cls: AnyClass?, _ name: Selector) -> Method? {
  class_getClassMethod(cls, name)
}

public func method_getImplementation(_ m: Method) -> IMP {
  StandInRuntime.lock.withLock { UnsafePointer<IMP>(m).pointee }
}

@discardableResult
public func method_setImplementation(_ m: Method, _ imp: IMP) -> IMP {
  StandInRuntime.lock.withLock {
    defer { UnsafeMutablePointer<IMP>(m).pointee = imp }
    return UnsafePointer<IMP>(m).pointee
  }
}

/// The result cannot be called. `StandInRuntime.block(of:)` gives the block back.
///
/// The real one takes `Any`, which cannot hold a block on Linux.
public func imp_implementationWithBlock(
  _ block: @escaping @convention(block) (UnsafeRawPointer) -> Void
) -> IMP {
  let box = UnsafeMutablePointer<(UnsafeRawPointer) -> Void>.allocate(capacity: 1)
  box.initialize(to: { block($0) })
  return IMP(box)
}

/// What a test uses in place of the compiler's method tables. It is not Apple's API.
public enum StandInRuntime {
  static let lock = NSLock()
  // `lock` guards both.
  nonisolated(unsafe) static var selectors: [String: Selector] = [:]
  nonisolated(unsafe) static var methods: [String: Method] = [:]

  public static func define(_ selector: Selector, on cls: AnyClass, as implementation: IMP) {
    let slot = UnsafeMutablePointer<IMP>.allocate(capacity: 1)
    slot.initialize(to: implementation)
    lock.withLock { methods[key(cls, selector)] = Method(slot) }
  }

  public static func block(of implementation: IMP) -> (UnsafeRawPointer) -> Void {
    UnsafePointer<(UnsafeRawPointer) -> Void>(implementation).pointee
  }

  static func key(_ cls: AnyClass, _ selector: Selector) -> String {
    "\(cls).\(String(cString: selector.name))"
  }
}
