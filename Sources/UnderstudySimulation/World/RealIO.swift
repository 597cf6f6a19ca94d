import CUnderstudySimulation
import Foundation

/// A simulation's child processes, transfers and sockets.
final class RealIO: Sendable {
  /// Asynchronous I/O that holds time until its last callback has run.
  final class Transfer: Sendable {
    fileprivate let queues: Queues
    fileprivate let queue: SystemQueue
    fileprivate let end: @Sendable () -> Void

    fileprivate init(queues: Queues, queue: SystemQueue, end: @escaping @Sendable () -> Void) {
      (self.queues, self.queue, self.end) = (queues, queue, end)
    }

    /// Has the simulation run a callback, and waits for that. The callback's values live only so long.
    func deliver(isLast: Bool, _ callback: @escaping () -> Void) {
      let done = SystemSemaphore()
      queues.submit(to: queue, fallback: done.signal) { [end] in
        callback()
        if isLast { end() }
        done.signal()
      }
      _ = done.wait(seconds: nil)
    }
  }

  private let scheduler: Scheduler
  private let timeline: Timeline
  private let children = Locked<[UInt: @Sendable () -> Void]>([:])
  /// The names that each address was found for.
  private let names = Locked<[String: Set<String>]>([:])

  init(_ scheduler: Scheduler, timeline: Timeline) {
    (self.scheduler, self.timeline) = (scheduler, timeline)
  }

  func beginTransfer(_ name: String, on queue: SystemQueue, of queues: Queues) -> Transfer {
    Transfer(queues: queues, queue: queue, end: scheduler.beginRealWork(name))
  }

  func didSpawn(_ process: UnsafeRawPointer?, path: String) {
    let end = scheduler.beginRealWork("the child process \(path)")
    children.withLock { $0[UInt(bitPattern: process)] = end }
    us_watch(process)
  }

  /// Returns how to let time go on, if the process is this simulation's.
  func didReap(_ process: UnsafeRawPointer?) -> (@Sendable () -> Void)? {
    let end = children.withLock { $0.removeValue(forKey: UInt(bitPattern: process)) }
    if end != nil { us_unwatch(process) }
    return end
  }

  func end() {
    for process in children.value.keys { _ = didReap(UnsafeRawPointer(bitPattern: process)) }
  }

  func didResolve(_ name: String, to address: String) {
    names.withLock { _ = $0[address, default: []].insert(name) }
  }

  /// Fails the test unless it has named the host. With no port, the name is about to be looked up.
  func mayReach(_ host: String, port: Int?) -> Bool {
    let callers = CodeAddress.callers
    let spellings = [host] + names.withLock { $0[host] ?? [] }
    if spellings.contains(where: { SimulatedSessions.allows(host: $0, port: port, in: timeline) }) {
      return true
    }
    let name = (host.contains(":") ? "[\(host)]" : host) + (port.map { ":\($0)" } ?? "")
    timeline.fail(
      """
      \(port == nil ? "The look-up of" : "A socket's connection to") \(name) was stopped, since a simulation reaches no host.

      Use URLSession, whose requests a MockNetwork answers, or let this one through:
        network.passThrough(hosts: [\(name.debugDescription)])
      """, calledFrom: callers)
    return false
  }
}
