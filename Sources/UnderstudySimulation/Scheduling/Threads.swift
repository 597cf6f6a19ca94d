import CUnderstudySimulation
import Foundation

/// Where a thread sleeps until it is signalled.
///
/// The main thread goes on serving `MainMailbox` meanwhile. So a test that waits there for its turn
/// does not hold up the simulation that has it.
final class Parking: Sendable {
  private let semaphore: SystemSemaphore
  private let isOnMain: Bool
  private let isSignalled = Locked(false)

  init(isOnMain: Bool) {
    (self.isOnMain, semaphore) = (isOnMain, isOnMain ? MainMailbox.semaphore : SystemSemaphore())
  }

  /// Returns false if the time runs out.
  @discardableResult
  func wait(seconds: Double? = nil) -> Bool {
    while !isSignalled.replace(with: false) {
      if isOnMain, MainMailbox.serve() { continue }
      let wait = { self.semaphore.wait(seconds: seconds) }
      guard seconds == nil ? wait() : ParkedThreads.include(callerDuring: wait) else {
        return false
      }
    }
    return true
  }

  func signal() {
    isSignalled.replace(with: true)
    if isOnMain { MainMailbox.wake() } else { semaphore.signal() }
  }

  /// Waits on the main thread in the real run loop, so that the real main queue is served meanwhile.
  func waitInMainRunLoop() {
    while !isSignalled.replace(with: false) {
      if MainMailbox.serve() { continue }
      us_run_main_loop { MainMailbox.semaphore.wait(seconds: 0) }
    }
  }
}

/// Gets work to the main thread, whether that is free or parked.
enum MainMailbox {
  fileprivate static let semaphore = SystemSemaphore()
  private static let letters = Locked<[@Sendable () -> Void]>([])

  static func post(_ work: @escaping @Sendable () -> Void) {
    letters.withLock { $0.append(work) }
    wake()
    SystemQueue.main.async { if serve() { _ = semaphore.wait(seconds: 0) } }
  }

  fileprivate static func wake() {
    semaphore.signal()
    us_wake_main_loop()
  }

  fileprivate static func serve() -> Bool {
    guard let work = letters.withLock({ $0.isEmpty ? nil : $0.removeFirst() }) else { return false }
    work()
    return true
  }
}

/// The threads on which jobs run. Dispatch has too few for a thousand jobs that block.
///
/// Sendable because `idle` guards `work` until the thread is signalled.
final class CarrierThread: @unchecked Sendable {
  /// A thread that sleeps for good would make every other test's wait for idle slower. So only a few
  /// are kept, and only for about as long as it takes the next simulation to begin.
  private static let idleLimit = 8
  private static let idleSeconds = 0.25
  private static let retiring = Locked<Set<UInt>>([])
  private static let idle = Locked<[CarrierThread]>([])

  private let parking = Parking(isOnMain: false)
  private var work: (@Sendable () -> Void)?

  /// Returns false if the system has no thread to give.
  @discardableResult
  static func run(_ work: @escaping @Sendable () -> Void) -> Bool {
    if let thread = idle.withLock({ $0.popLast() }) {
      thread.work = work
      thread.parking.signal()
      return true
    }
    let thread = CarrierThread()
    thread.work = work
    return us_start_thread(
      { $0.map { Unmanaged<CarrierThread>.fromOpaque($0).takeRetainedValue() }?.serve() },
      Unmanaged.passRetained(thread).toOpaque())
  }

  /// Has the calling thread end after its present work.
  static func retireCurrent() { _ = retiring.withLock { $0.insert(us_thread_handle()) } }

  private func serve() {
    repeat {
      #if canImport(Darwin)
        autoreleasepool { work.take()?() }
      #else
        work.take()?()
      #endif
    } while awaitWork()
    // No simulation is left in which to release what the app has stored in the thread.
    us_forget_thread_values()
    if case let values = Thread.current.threadDictionary, values.count > 0 {
      _ = Unmanaged.passRetained(values)
    }
  }

  private func awaitWork() -> Bool {
    guard Self.retiring.withLock({ $0.isEmpty || $0.remove(us_thread_handle()) == nil }) else {
      return false
    }
    let isKept = Self.idle.withLock { idle in
      if idle.count < Self.idleLimit { idle.append(self) }
      return idle.last === self
    }
    guard isKept else { return false }
    if parking.wait(seconds: Self.idleSeconds) { return true }
    let isStillIdle = Self.idle.withLock { idle in
      idle.firstIndex { $0 === self }.map { idle.remove(at: $0) } != nil
    }
    return !isStillIdle && parking.wait()
  }
}
