// swift-format-ignore-file
// The parts of <mach/mach.h> that the library uses, under the names that Swift imports.

public typealias integer_t = Int32
public typealias kern_return_t = Int32
public typealias mach_port_t = UInt32
public typealias thread_act_t = mach_port_t
public typealias thread_act_array_t = UnsafeMutablePointer<thread_act_t>
public typealias mach_msg_type_number_t = UInt32
public typealias thread_flavor_t = UInt32
public typealias vm_address_t = UInt
public typealias vm_size_t = UInt

public let KERN_SUCCESS: Int32 = 0
public let THREAD_BASIC_INFO: Int32 = 3
public let TH_STATE_RUNNING: Int32 = 1
public let TH_STATE_WAITING: Int32 = 3
public let TH_STATE_UNINTERRUPTIBLE: Int32 = 4
public let mach_task_self_: mach_port_t = 100

public struct time_value_t: Sendable {
  public var seconds: integer_t = 0
  public var microseconds: integer_t = 0
}

public struct thread_basic_info: Sendable {
  public var user_time = time_value_t()
  public var system_time = time_value_t()
  public var cpu_usage: integer_t = 0
  public var policy: integer_t = 0
  public var run_state: integer_t = 0
  public var flags: integer_t = 0
  public var suspend_count: integer_t = 0
  public var sleep_time: integer_t = 0

  public init() {}
}

/// What the calls below answer, and what they have handed out.
///
/// Unchecked because one test uses it, on one thread.
public final class Kernel: @unchecked Sendable {
  @TaskLocal public static var current: Kernel?

  /// By port. Port 1 is the caller, and nil is a thread that has exited.
  public var threads: [thread_act_t: thread_basic_info?] = [:]
  public fileprivate(set) var heldPorts = 0
  public fileprivate(set) var heldBytes: vm_size_t = 0

  public init() {}
}

public func task_threads(
  _ task: mach_port_t, _ list: UnsafeMutablePointer<thread_act_array_t?>!,
  _ count: UnsafeMutablePointer<mach_msg_type_number_t>!
) -> kern_return_t {
  guard let kernel = Kernel.current else { return 5 }
  let ports = kernel.threads.keys.sorted()
  list.pointee = .allocate(capacity: ports.count)
  list.pointee?.initialize(from: ports, count: ports.count)
  count.pointee = UInt32(ports.count)
  kernel.heldPorts += ports.count
  kernel.heldBytes += vm_size_t(ports.count * 4)
  return KERN_SUCCESS
}

public func mach_thread_self() -> mach_port_t {
  Kernel.current?.heldPorts += 1
  return 1
}

public func thread_info(
  _ thread: thread_act_t, _ flavor: thread_flavor_t, _ info: UnsafeMutablePointer<integer_t>!,
  _ count: UnsafeMutablePointer<mach_msg_type_number_t>!
) -> kern_return_t {
  guard flavor == THREAD_BASIC_INFO, count.pointee >= 10,
    let known = Kernel.current?.threads[thread] ?? nil
  else { return 4 }
  UnsafeMutableRawPointer(info).storeBytes(of: known, as: thread_basic_info.self)
  return KERN_SUCCESS
}

@discardableResult
public func mach_port_deallocate(_ task: mach_port_t, _ name: mach_port_t) -> kern_return_t {
  Kernel.current?.heldPorts -= 1
  return KERN_SUCCESS
}

@discardableResult
public func vm_deallocate(_ task: mach_port_t, _ address: vm_address_t, _ size: vm_size_t)
  -> kern_return_t
{
  UnsafeRawPointer(bitPattern: address)?.deallocate()
  Kernel.current?.heldBytes -= size
  return KERN_SUCCESS
}
