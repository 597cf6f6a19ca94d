import CUnderstudySimulation
import Foundation

/// A thread, while it works for one simulation.
///
/// One carrier has the turn at a time. The others are parked: in a job that blocks, or before their
/// first. Sendable because the scheduler's lock guards its variables, save those of its own thread.
final class Carrier: Member, @unchecked Sendable {
  let isMain: Bool
  /// Whether its thread is the main one or a test's own, and so cannot be left behind.
  let isBorrowed: Bool
  /// The job that it was handed with the turn.
  var offer: Job?
  /// The innermost job and the waits that are on its stack.
  var job: Job?
  var waiters: [Waiter] = []
  /// What its own thread does when the present job ends.
  var atEndOfJob: (() -> Void)?
  /// Set when its job has run for too long, and must be unwound at the next chance.
  let mustStop = Locked(false)
  let thread = Locked<SystemThread?>(nil)
  private let parking: Parking
  /// Keeps a guest's carrier alive.
  private var guestHood: Carrier?

  init(of scheduler: Scheduler, isMain: Bool, isBorrowed: Bool = false) {
    (self.isMain, self.isBorrowed, parking) = (
      isMain, isMain || isBorrowed, Parking(isOnMain: isMain)
    )
    super.init(of: scheduler)
  }

  /// The caller's, if its thread has a turn.
  static var onThisThread: Carrier? {
    let thread = us_this_thread().pointee
    return thread.outside > 0
      ? nil : thread.carrier.map { unsafeDowncast(at($0), to: Carrier.self) }
  }

  override var strand: Strand? { job?.strand }

  /// Makes the calling thread this carrier for the length of `body`. A task that it is in comes too.
  func attach(_ body: () -> Void) {
    let before = us_this_thread().pointee
    attach()
    withExtendedLifetime(self) { owner?.withTestContext(body) ?? body() }
    detach()
    us_this_thread().pointee = before
  }

  /// The same for a thread from outside, until it calls `leave`.
  func attachAsGuest() {
    attach()
    (us_this_thread().pointee.is_guest, guestHood) = (true, self)
  }

  /// Gives up the turn, and goes on outside the simulation.
  func leave() {
    scheduler.leave(self)
    detach()
    guestHood = nil
  }

  func attach() {
    // Foundation decides at first use which `Thread` this is.
    if isMain { RealWork.run { _ = Thread.current } }
    var state = us_thread()
    (state.carrier, state.simulation) = (pointer, scheduler.number)
    (state.is_main, state.is_explored) = (isMain, scheduler.isExplored)
    (state.stranger, state.strangers_owner) = (us_current_task(), pointer)
    us_this_thread().pointee = state
    thread.replace(with: .current)
  }

  private func detach() {
    thread.replace(with: nil)
    us_this_thread().pointee = us_thread()
  }

  /// Sleeps until it is given the turn.
  func park() { parking.wait() }

  func unpark() { parking.signal() }
}

/// What another thread needs in order to watch one.
struct SystemThread {
  let id: UInt64
  let handle: UInt
  /// Counts the time that it has worked. Where there is no such clock, it counts all time.
  let clock: clockid_t

  static var current: SystemThread {
    #if os(Linux)
      var clock = clockid_t()
      pthread_getcpuclockid(pthread_self(), &clock)
    #else
      let clock = CLOCK_MONOTONIC
    #endif
    return SystemThread(id: us_thread_id(), handle: us_thread_handle(), clock: clock)
  }
}
