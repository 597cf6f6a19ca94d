import CUnderstudySimulation
import Foundation

/// A dispatch queue as its C functions see it, and their real, unreplaced forms.
///
/// Sendable because queues are.
struct SystemQueue: @unchecked Sendable {
  typealias Block = @convention(block) () -> Void

  static let main = SystemQueue(DispatchQueue.main)

  static let sessionsLane = 1

  private let reference: DispatchReference

  init(_ pointer: UnsafeMutableRawPointer?) { reference = DispatchReference(pointer) }

  init(_ queue: DispatchQueue) {
    #if canImport(Darwin)
      self.init(Unmanaged.passUnretained(queue).toOpaque())
    #else
      // The Swift object holds nothing but the C one.
      let wrapped = Mirror(reflecting: queue).children.first?.value as? OpaquePointer
      self.init(UnsafeMutableRawPointer(wrapped))
    #endif
  }

  var label: String { reference.pointer.map { String(cString: us_label_of($0)) } ?? "" }

  var isMain: Bool { reference.pointer == Self.main.reference.pointer }

  var isGlobal: Bool { label.hasPrefix("com.apple.root.") }

  /// Blocks with the same lane must start in the order in which they were submitted.
  var lane: Int {
    if isMain { return Executor.main.id }
    // On Linux the queues of all sessions and their tasks share one serial queue. Resuming a task
    // looks in the URL cache from there, on a global queue.
    if isGlobal ? Self.isOnSessionsQueue : Self.isSessions(label) { return Self.sessionsLane }
    return isGlobal ? 0 : Int(bitPattern: reference.pointer)
  }

  static var isOnSessionsQueue: Bool { isSessions(String(cString: us_label_of(nil))) }

  private static func isSessions(_ label: String) -> Bool {
    label == "org.swift.URLSessionTask.WorkQueue" || label.hasPrefix("URLSession<")
  }

  func async(_ work: @escaping Block) {
    withExtendedLifetime(work) { us_system_async(reference.pointer, Self.pointer(to: work)) }
  }

  func sync(isBarrier: Bool, _ work: @escaping Block) {
    withExtendedLifetime(work) {
      us_system_sync(reference.pointer, Self.pointer(to: work), isBarrier)
    }
  }

  static func pointer(to block: @escaping Block) -> UnsafeMutableRawPointer {
    unsafeBitCast(block, to: UnsafeMutableRawPointer.self)
  }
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
  private let pointer: UnsafeMutableRawPointer?

  init(_ block: UnsafeMutableRawPointer?) { pointer = us_copy_block(block) }

  deinit { us_release_block(pointer) }

  var isWorkItem: Bool { us_is_work_item(pointer) }

  var isCancelled: Bool { us_is_cancelled(pointer) }

  var isBarrier: Bool { us_is_barrier(pointer) }

  func run() { us_call_block(pointer) }
}
