import CUnderstudySimulation
import Foundation

/// A dispatch queue as its C functions see it, and their real, unreplaced forms.
///
/// Sendable because queues are.
struct SystemQueue: @unchecked Sendable {
  static let main = SystemQueue(DispatchQueue.main)

  private let reference: DispatchReference

  init(_ pointer: UnsafeMutableRawPointer?) { reference = DispatchReference(pointer) }

  init(_ queue: DispatchQueue) { self.init(systemObject(of: queue)) }

  var label: String { reference.pointer.map { String(cString: us_label_of($0)) } ?? "" }

  var isMain: Bool { reference.pointer == Self.main.reference.pointer }

  var pointer: UnsafeMutableRawPointer? { reference.pointer }

  var id: Int { Int(bitPattern: pointer) }

  /// Nil for a global queue.
  var target: SystemQueue? { us_target_of(pointer).map(SystemQueue.init) }

  var isGlobal: Bool { us_target_of(pointer) == nil }

  var leadsToMain: Bool { isMain || target?.leadsToMain == true }

  var isSerial: Bool { us_is_serial(pointer) }

  var isSuspended: Bool { !isMain && us_is_suspended(pointer) }

  func async(_ work: @escaping () -> Void) { withBlock(work) { us_system_async(pointer, $0) } }

  /// Returns false if the work was unwound.
  func sync(isBarrier: Bool, _ work: @escaping () -> Void) -> Bool {
    withFunction(work) { us_system_sync(pointer, isBarrier, $0, $1) }
  }
}

/// Passes a closure to the C code as a function and its argument, which costs less than a block.
func withFunction(
  _ work: @escaping () -> Void,
  _ use: (@convention(c) (UnsafeMutableRawPointer?) -> Void, UnsafeMutableRawPointer) -> Bool
) -> Bool {
  let box = Closure(work)
  defer { withExtendedLifetime(box) {} }
  return use(
    { if let box = $0 { Unmanaged<Closure>.fromOpaque(box).takeUnretainedValue().call() } },
    Unmanaged.passUnretained(box).toOpaque())
}

private final class Closure {
  let call: () -> Void

  init(_ call: @escaping () -> Void) { self.call = call }
}

/// Runs work that may be unwound if its test fails. Returns false if it was.
@discardableResult
func catchingUnwind(_ work: @escaping () -> Void) -> Bool { withFunction(work) { us_try($0, $1) } }

/// Passes a closure to the C code, as a block.
func withBlock<Result>(_ work: @escaping () -> Void, _ use: (UnsafeMutableRawPointer) -> Result)
  -> Result
{
  let block: @convention(block) () -> Void = work
  return withExtendedLifetime(block) { use(unsafeBitCast(block, to: UnsafeMutableRawPointer.self)) }
}

/// The C object behind one of Dispatch's Swift objects.
func systemObject(of object: DispatchObject) -> UnsafeMutableRawPointer? {
  #if canImport(Darwin)
    Unmanaged.passUnretained(object).toOpaque()
  #else
    // The Swift object holds nothing else.
    Unmanaged.passUnretained(object).toOpaque().load(
      fromByteOffset: 16, as: UnsafeMutableRawPointer?.self)
  #endif
}

/// A semaphore that no simulation sees. Sendable because Dispatch's are.
struct SystemSemaphore: @unchecked Sendable {
  private let semaphore = DispatchSemaphore(value: 0)

  /// Returns false if the time runs out.
  func wait(seconds: Double?) -> Bool {
    let deadline = seconds.map { seconds in RealWork.run { (DispatchTime.now() + seconds).rawValue }
    }
    return us_system_wait(systemObject(of: semaphore), false, deadline ?? .max) == 0
  }

  func signal() { us_system_signal(systemObject(of: semaphore)) }
}

/// Keeps one of Dispatch's C objects alive. Sendable because they are thread-safe.
final class DispatchReference: @unchecked Sendable {
  let pointer: UnsafeMutableRawPointer?

  init(_ pointer: UnsafeMutableRawPointer?) {
    self.pointer = pointer
    if let pointer { us_retain(pointer) }
  }

  deinit { if let pointer { us_release(pointer) } }
}

/// A block that was submitted to Dispatch. Sendable because its submitter has handed it over.
final class SubmittedBlock: @unchecked Sendable {
  let pointer: UnsafeMutableRawPointer?
  private var isOwed: Bool

  /// - Parameters:
  ///   - block: The block to copy.
  ///   - isOwed: Whether the real system would run it before releasing it. If the simulation ends
  ///     first, such a block is leaked, since a `deinit` of what it has captured may count on that.
  init(_ block: UnsafeMutableRawPointer?, isOwed: Bool = false) {
    (pointer, self.isOwed) = (us_copy_block(block), isOwed)
  }

  deinit { if !isOwed || isCancelled { us_release_block(pointer) } }

  var isWorkItem: Bool { us_is_work_item(pointer) }

  var isCancelled: Bool { us_is_cancelled(pointer) }

  var isBarrier: Bool { us_is_barrier(pointer) }

  var isPerformed: Bool { us_is_performed(pointer) }

  func run() {
    if isOwed { isOwed = false }
    us_call_block(pointer)
  }
}
