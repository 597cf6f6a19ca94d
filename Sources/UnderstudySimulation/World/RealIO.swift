import CUnderstudySimulation
import Foundation

/// A simulation's child processes, transfers and sockets: what is really under way outside it.
final class RealIO: Sendable {
  /// Asynchronous I/O that Dispatch's own threads do. Time moves only while those are asleep.
  final class Transfer: Sendable {
    private let scheduler: Scheduler
    private let queues: Queues
    private let queue: SystemQueue

    init(on queue: SystemQueue, in world: World) {
      (scheduler, queues, self.queue) = (world.scheduler, world.queues, queue)
      scheduler.perform { [scheduler] in
        scheduler.external.transferCount += 1
        scheduler.external.note("it used DispatchIO")
      }
    }

    /// Has the simulation run a callback, and waits for that, because the callback's values live no longer.
    func deliver(isLast: Bool, _ callback: @escaping () -> Void) {
      let done = SystemSemaphore()
      queues.submit(to: queue, ifDropped: done.signal) { [scheduler] in
        callback()
        if isLast { scheduler.perform { scheduler.external.transferCount -= 1 } }
        done.signal()
      }
      _ = done.wait(seconds: nil)
    }
  }

  private struct State {
    /// Only the thread that has the turn touches a hold itself.
    var children: [UInt: TimeHold] = [:]
    /// The names that each address was found for.
    var names: [String: Set<String>] = [:]
    var listeningPorts: Set<Int> = []
    /// The sockets that lead to a host which the test has named.
    var remoteSockets: Set<Int32> = []
  }

  private let scheduler: Scheduler
  private let timeline: Timeline
  private let state = Locked(State())

  init(_ scheduler: Scheduler, timeline: Timeline) {
    (self.scheduler, self.timeline) = (scheduler, timeline)
  }

  // MARK: Child processes

  func didSpawn(_ process: UnsafeRawPointer?, path: String) {
    let hold = TimeHold(.realWork("the child process \(path)"))
    state.withLock { $0.children[UInt(bitPattern: process)] = hold }
    us_watch(process)
    scheduler.perform { [external = scheduler.external] in
      external.add(hold)
      external.add(
        PolledCondition {
          guard !us_is_running(process) else { return false }
          // A thread outside may be about to reap it, and then to tell a job.
          hold.kind = .untilQuiet
          return true
        })
    }
  }

  /// Returns how to let time go on, if the process is this simulation's.
  func didReap(_ process: UnsafeRawPointer?) -> (() -> Void)? {
    guard let hold = state.withLock({ $0.children.removeValue(forKey: UInt(bitPattern: process)) })
    else {
      return nil
    }
    us_unwatch(process)
    return { [scheduler] in scheduler.perform { scheduler.external.remove(hold) } }
  }

  // MARK: Hosts

  func didResolve(_ name: String, to address: String) {
    state.withLock { _ = $0.names[address, default: []].insert(name) }
  }

  func didListen(on port: Int) { state.withLock { _ = $0.listeningPorts.insert(port) } }

  /// Fails the test unless the host is the simulation's own server, or the test has named it.
  ///
  /// - Parameters:
  ///   - host: An address, or a name that is about to be looked up.
  ///   - port: Nil for a name.
  ///   - socket: The socket that connects, or -1.
  func mayReach(_ host: String, port: Int?, from socket: Int32) -> Bool {
    let (callers, state) = (CallStack.current, state.value)
    let isLoopback = host.hasPrefix("127.") || ["::1", "localhost"].contains(host)
    if isLoopback, port.map(state.listeningPorts.contains) ?? !state.listeningPorts.isEmpty {
      return true
    }
    let spellings = [host] + (state.names[host] ?? [])
    if spellings.contains(where: { SimulatedSessions.allows(host: $0, port: port, in: timeline) }) {
      if socket >= 0 { didConnect(socket) }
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

  private func didConnect(_ socket: Int32) {
    guard state.withLock({ $0.remoteSockets.insert(socket).inserted }) else { return }
    us_watch(us_key_of_file(socket))
    scheduler.perform { [scheduler] in scheduler.external.remoteSocketCount += 1 }
  }

  func didClose(_ socket: Int32) {
    guard state.withLock({ $0.remoteSockets.remove(socket) }) != nil else { return }
    us_unwatch(us_key_of_file(socket))
    scheduler.perform { [scheduler] in scheduler.external.remoteSocketCount -= 1 }
  }

  func end() {
    let state = state.value
    for process in state.children.keys { _ = didReap(UnsafeRawPointer(bitPattern: process)) }
    state.remoteSockets.forEach(didClose)
  }
}
