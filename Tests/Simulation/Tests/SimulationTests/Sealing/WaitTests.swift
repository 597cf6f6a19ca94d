import Foundation
import Synchronization
import TestSupport
import Testing
import UnderstudySimulation

@Suite(.simulated) struct WaitTests {
  private let log = Log()

  /// Something that a thread holds, and a way to wait for it that gives up at a date.
  enum Obstacle: CaseIterable {
    case lock, recursiveLock, conditionLock, condition, semaphore, group, workItem, operation

    func make() -> (hold: @Sendable (() -> Void) -> Void, wait: @Sendable (Double) -> Bool) {
      let (lock, recursive, conditionLock, condition) = (
        NSLock(), NSRecursiveLock(), NSConditionLock(), NSCondition()
      )
      let (semaphore, group, item) = (
        DispatchSemaphore(value: 0), DispatchGroup(), UncheckedSendable(DispatchWorkItem {})
      )
      switch self {
      case .lock:
        return ({ lock.withLock($0) }, { lock.lock(before: Date() + $0) && lock.unlock() == () })
      case .recursiveLock:
        return (
          { recursive.withLock($0) },
          { recursive.lock(before: Date() + $0) && recursive.unlock() == () }
        )
      case .conditionLock:
        return (
          { conditionLock.withLock($0) },
          { conditionLock.lock(before: Date() + $0) && conditionLock.unlock() == () }
        )
      case .condition:
        return (
          {
            $0()
            condition.signal()
          }, { seconds in condition.withLock { condition.wait(until: Date() + seconds) } }
        )
      case .semaphore:
        return (
          {
            $0()
            semaphore.signal()
          }, { semaphore.wait(timeout: .now() + $0) == .success }
        )
      case .group:
        return (
          {
            group.enter()
            $0()
            group.leave()
          }, { group.wait(wallTimeout: .now() + $0) == .success }
        )
      case .workItem:
        return (
          {
            $0()
            item.value.perform()
          }, { item.value.wait(timeout: .now() + $0) == .success }
        )
      case .operation:
        let operation = BlockOperation {}
        return (
          {
            $0()
            operation.start()
          }, { $0 > 5 ? operation.waitUntilFinished() == () : usleep(3_000_000) != 0 }
        )
      }
    }
  }

  @Test(
    arguments: Obstacle.allCases.filter {
      // On Apple's systems an `NSConditionLock` fails by name.
      reachesLibraries || $0 != .conditionLock
    }) func aWaitTimesOutOrEndsInVirtualTime(_ obstacle: Obstacle)
    async
  {
    let (hold, wait) = obstacle.make()
    DispatchQueue.global().async { hold { Thread.sleep(forTimeInterval: 10) } }
    await onAQueue { [log] in for seconds in [3.0, 60] { log.stamp("\(wait(seconds))") } }
    #expect(log.lines == ["3 s false", "10 s true"])
  }

  // Linux's `Mutex` calls the kernel from the runtime, and Apple's needs macOS 15, so `LockBug` tests it.
  #if REACHES_LIBRARIES
    @Test func aMutexThatASleeperHoldsIsWaitedFor() async {
      final class Shared: Sendable { let mutex = Mutex(0) }
      let shared = Shared()
      for _ in 1...3 {
        DispatchQueue.global().async { shared.mutex.withLock { $0 += Int(sleep(5)) + 1 } }
      }
      await onAQueue { [log] in log.stamp("\(shared.mutex.withLock { $0 })") }
      #expect(log.lines == ["15 s 3"])
    }
  #endif

  @Test func readersShareALockAndAWriterWaitsForThem() async {
    let lock = UncheckedSendable(UnsafeMutablePointer<pthread_rwlock_t>.allocate(capacity: 1))
    defer { lock.value.deallocate() }
    pthread_rwlock_init(lock.value, nil)
    for isWriter in [false, false, true] {
      DispatchQueue.global().async { [log] in
        _ = isWriter ? pthread_rwlock_wrlock(lock.value) : pthread_rwlock_rdlock(lock.value)
        log.stamp(isWriter ? "writes" : "reads")
        sleep(1)
        pthread_rwlock_unlock(lock.value)
      }
    }
    await Simulation.timeline.runUntilIdle()
    #expect(log.lines == ["0 s reads", "0 s reads", "1 s writes"])
  }

  // On Apple's systems `pthread_create` fails by name.
  #if REACHES_LIBRARIES
    @Test func aThreadCanBeJoined() {
      var thread = pthread_t()
      pthread_create(
        &thread, nil, { _ in UnsafeMutableRawPointer(bitPattern: Int(sleep(60)) + 7) }, nil)
      var result: UnsafeMutableRawPointer?
      pthread_join(thread, &result)
      #expect(Int(bitPattern: result) == 7 && Simulation.timeline.elapsed == .seconds(60))
    }
  #endif

  @Test func aThousandJobsBlock() async {
    let (slots, group) = (DispatchSemaphore(value: 4), DispatchGroup())
    // Without a reach into libraries, each step looks at every thread.
    let count = reachesLibraries ? 1000 : 100
    for _ in 0..<count {
      DispatchQueue.global().async(group: group) {
        slots.wait()
        DispatchQueue.global().asyncAfter(deadline: .now() + 1) { slots.signal() }
      }
    }
    blocking { group.wait() }
    #expect(Simulation.timeline.elapsed == .seconds(count / 4 - 1))
  }

  @Test func aLoopThatPollsWithNoTimeoutLetsTimePass() async {
    let signal = DispatchSemaphore(value: 0)
    DispatchQueue.global().asyncAfter(deadline: .now() + 0.005) { signal.signal() }
    await onAQueue { while signal.wait(timeout: .now()) == .timedOut {} }
    #expect(Simulation.timeline.elapsed == .milliseconds(5))
  }

  @Test func anEventsActionMayBlock() async {
    Simulation.timeline.schedule(after: .seconds(1)) { [log] in
      sleep(2)
      log.stamp("slept")
    }
    await Simulation.timeline.advance(by: .seconds(5))
    #expect(log.lines == ["3 s slept"] && Simulation.timeline.elapsed == .seconds(5))
  }

  @MainActor @Test func timeMovesPastAnEventThatWaitsForABlockedMainThread() async {
    Simulation.timeline.schedule(after: .seconds(1)) { [log] in log.stamp("event") }
    sleep(3)
    await Simulation.timeline.settle()
    #expect(log.lines == ["3 s event"])
  }
}
