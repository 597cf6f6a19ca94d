import CUnderstudySimulation
import Foundation

/// A simulation's child processes, transfers and sockets: what is really under way outside it.
final class RealIO: Sendable {
  /// Asynchronous I/O that Dispatch's own threads do. Time moves only while those are asleep.
  final class Transfer: Sendable {
    /// A callback that comes after the end still needs the simulation around it.
    private let world: World
    private let queue: SystemQueue

    init(on queue: SystemQueue, in world: World) {
      (self.world, self.queue) = (world, queue)
      world.scheduler.perform { [external = world.scheduler.external] in
        external.transferCount += 1
        external.note("it used DispatchIO")
      }
    }

    /// Has the simulation run a callback, and waits for that, because the callback's values live no longer.
    func deliver(isLast: Bool, _ callback: @escaping () -> Void) {
      let done = SystemSemaphore()
      world.queues.submit(to: queue, ifDropped: done.signal) { [self] in
        callback()
        if isLast { end() }
        done.signal()
      }
      _ = done.wait(seconds: nil)
    }

    func end() {
      world.scheduler.perform { [world] in world.scheduler.external.transferCount -= 1 }
    }
  }

  private struct State {
    /// Only the thread that has the turn touches a hold itself.
    var children: [UInt: TimeHold] = [:]
    /// The names that each address was found for.
    var names: [String: Set<String>] = [:]
    /// The sockets that the simulation has given a port.
    var ownSockets: Set<Int32> = []
    /// The sockets that lead to a host which the test has named.
    var remoteSockets: Set<Int32> = []
  }

  let timerFiles: TimerFiles
  private let scheduler: Scheduler
  private let timeline: Timeline
  private let state = Locked(State())

  init(_ scheduler: Scheduler, timeline: Timeline) {
    (self.scheduler, self.timeline, timerFiles) = (scheduler, timeline, TimerFiles(timeline))
  }

  // MARK: Child processes

  func didSpawn(_ process: UnsafeRawPointer?, path: String, willBeReaped: Bool) {
    let hold = TimeHold(.realWork("the child process \(path)"))
    state.withLock { $0.children[UInt(bitPattern: process)] = hold }
    us_watch(process)
    scheduler.perform { [external = scheduler.external] in
      external.add(hold)
      guard !willBeReaped else { return }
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

  func willBind(_ socket: Int32) {
    if state.withLock({ $0.ownSockets.insert(socket).inserted }) {
      us_watch(us_key_of_file(socket))
    }
  }

  /// Fails the test unless the host is the simulation's own server, or the test has named it.
  ///
  /// - Parameters:
  ///   - host: An address, or a name that is about to be looked up.
  ///   - port: Nil for a name.
  ///   - socket: The socket that connects or sends, or -1 for a name.
  func mayReach(_ host: String, port: Int?, from socket: Int32) -> Bool {
    let (callers, state) = (CallStack.current, state.value)
    let isThisMachine =
      (port != nil && ["127.", "::ffff:127."].contains(where: host.hasPrefix))
      || ["::1", "localhost", "0.0.0.0", "::"].contains(host)
    let isServer = { (own: Int32) in port.map { us_serves(own, socket, Int32($0)) } ?? true }
    if isThisMachine, state.ownSockets.contains(where: isServer) { return true }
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

  func isRemote(_ socket: Int32) -> Bool { state.withLock { $0.remoteSockets.contains(socket) } }

  func didConnect(_ socket: Int32) {
    guard state.withLock({ $0.remoteSockets.insert(socket).inserted }) else { return }
    us_watch(us_key_of_file(socket))
    scheduler.perform { [scheduler] in scheduler.external.remoteSocketCount += 1 }
  }

  func didClose(_ socket: Int32) {
    timerFiles.forget(socket)
    if state.withLock({ $0.ownSockets.remove(socket) }) != nil {
      us_unwatch(us_key_of_file(socket))
    }
    guard state.withLock({ $0.remoteSockets.remove(socket) }) != nil else { return }
    us_unwatch(us_key_of_file(socket))
    scheduler.perform { [scheduler] in scheduler.external.remoteSocketCount -= 1 }
  }

  func end() {
    timerFiles.end()
    let state = state.value
    for process in state.children.keys { _ = didReap(UnsafeRawPointer(bitPattern: process)) }
    state.remoteSockets.union(state.ownSockets).forEach(didClose)
  }
}
