import Foundation
import LockRaces
import Synchronization

/// Races with no data race, in the shapes of bugs in SCTBench and GoBench, each with its fix.
@available(macOS 15, iOS 18, *)
package enum LockBug: CaseIterable, Sendable {
  // SCTBench
  case account, twoLockOrders, twoStages, stringBuffer, bluetoothDriver, stack, philosophers,
    lostWakeUp
  // GoBench
  case closedTwice, groupEnteredLate, waitWhileHolding, cancelBeforeStore
  // The same shapes on queues and actors
  case missingBarrier, twoQueueOrders, mainActorAgainstThread

  /// Whether it turned out right. A deadlock does not return.
  package func isRight(isFixed: Bool) async -> Bool {
    switch self {
    case .account:
      let wallet = Wallet(id: 1, coins: 100)
      await together(2) { _ in isFixed ? wallet.spendSafely(80) : wallet.spend(80) }
      return wallet.balance == 20
    case .twoLockOrders:
      let both = [Wallet(id: 1, coins: 10), Wallet(id: 2, coins: 10)]
      await together(2) {
        isFixed ? both[$0].paySafely(5, to: both[1 - $0]) : both[$0].pay(5, to: both[1 - $0])
      }
      return both[0].balance == 10
    case .twoStages: return await Self.twoStages(isFixed)
    case .stringBuffer: return await Self.stringBuffer(isFixed)
    case .bluetoothDriver: return await Self.bluetoothDriver(isFixed)
    case .stack: return await Self.stack(isFixed)
    case .philosophers: return await Self.philosophers(isFixed)
    case .lostWakeUp: return await Self.lostWakeUp(isFixed)
    case .closedTwice: return await Self.closedTwice(isFixed)
    case .groupEnteredLate: return Self.groupEnteredLate(isFixed)
    case .waitWhileHolding: return await Self.waitWhileHolding(isFixed)
    case .cancelBeforeStore: return await Self.cancelBeforeStore(isFixed)
    case .missingBarrier: return await Self.missingBarrier(isFixed)
    case .twoQueueOrders: return await Self.twoQueueOrders(isFixed)
    case .mainActorAgainstThread: return await Self.mainActorAgainstThread(isFixed)
    }
  }

  /// A reader that sees the first stage counts on the second.
  private static func twoStages(_ isFixed: Bool) async -> Bool {
    let (first, second, isRight) = (Guarded(0), Guarded(0), Guarded(true))
    await together(2) { role in
      guard role == 0 else {
        isRight.value = first.value == 0 || second.value == 2
        return
      }
      if isFixed { second.value = 2 }
      first.value = 1
      second.value = 2
    }
    return isRight.value
  }

  /// The length is read in one call, and the characters in another.
  private static func stringBuffer(_ isFixed: Bool) async -> Bool {
    let (buffer, isRight) = (Guarded("abc", lock: NSRecursiveLock()), Guarded(true))
    await together(2) { role in
      guard role == 0 else {
        buffer.value = ""
        return
      }
      let copy = { isRight.value = buffer.value.count <= buffer.value.count }
      isFixed ? buffer.lock.withLock(copy) : copy()
    }
    return isRight.value
  }

  /// The device is stopped between a request's check and its count.
  private static func bluetoothDriver(_ isFixed: Bool) async -> Bool {
    let (device, isRight) = (
      Guarded((isStopping: false, pending: 1, isStopped: false)), Guarded(true)
    )
    await together(2) { role in
      if role == 1 {
        device.change { $0.isStopping = true }
      } else {
        let mayStart = device.change { device in
          if isFixed, !device.isStopping { device.pending += 1 }
          return !device.isStopping
        }
        guard mayStart else { return }
        if !isFixed { device.change { $0.pending += 1 } }
        isRight.value = !device.value.isStopped
      }
      device.change { ($0.pending, $0.isStopped) = ($0.pending - 1, $0.pending == 1) }
    }
    return isRight.value
  }

  /// Two threads pop the last item.
  private static func stack(_ isFixed: Bool) async -> Bool {
    let count = Guarded(0, lock: PosixLock())
    await together(3) { role in
      guard role > 0 else { return count.change { $0 += 1 } }
      if count.value > 0 { count.change { if !isFixed || $0 > 0 { $0 -= 1 } } }
    }
    return count.value >= 0
  }

  private static func philosophers(_ isFixed: Bool) async -> Bool {
    let (forks, meals) = ((0..<3).map { _ in DispatchSemaphore(value: 1) }, Guarded(0))
    await together(3) { seat in
      let order = isFixed ? [seat, (seat + 1) % 3].sorted() : [seat, (seat + 1) % 3]
      for fork in order { forks[fork].wait() }
      meals.change { $0 += 1 }
      for fork in order { forks[fork].signal() }
    }
    return meals.value == 3
  }

  /// The flag is read before the condition's lock is taken.
  private static func lostWakeUp(_ isFixed: Bool) async -> Bool {
    let (condition, isReady) = (NSCondition(), Guarded(false))
    await together(2) { role in
      if role == 1 {
        isReady.value = true
        condition.withLock { condition.signal() }
      } else if isFixed {
        condition.withLock { while !isReady.value { condition.wait() } }
      } else if !isReady.value {
        condition.withLock { condition.wait() }
      }
    }
    return isReady.value
  }

  private static func closedTwice(_ isFixed: Bool) async -> Bool {
    final class Channel: Sendable { let closings = Mutex(0) }
    let channel = Channel()
    await together(2) { _ in
      guard channel.closings.withLock({ $0 == 0 }) else { return }
      channel.closings.withLock { if !isFixed || $0 == 0 { $0 += 1 } }
    }
    return channel.closings.withLock { $0 == 1 }
  }

  /// The second worker enters the group by itself.
  private static func groupEnteredLate(_ isFixed: Bool) -> Bool {
    let (group, done) = (DispatchGroup(), Guarded(0))
    if isFixed { group.enter() }
    DispatchQueue.global().async {
      if !isFixed { group.enter() }
      done.change { $0 += 1 }
      group.leave()
    }
    DispatchQueue.global().async(group: group) { done.change { $0 += 1 } }
    group.wait()
    return done.value == 2
  }

  /// It waits for a worker that needs the lock.
  private static func waitWhileHolding(_ isFixed: Bool) async -> Bool {
    let (updates, hasStopped) = (Guarded(0), DispatchSemaphore(value: 0))
    await together(2) { role in
      if role == 0 {
        updates.change { $0 += 1 }
        hasStopped.signal()
      } else {
        isFixed ? hasStopped.wait() : updates.change { _ in hasStopped.wait() }
      }
    }
    return updates.value == 1
  }

  /// The handler runs between the check for cancellation and the storing of the continuation.
  private static func cancelBeforeStore(_ isFixed: Bool) async -> Bool {
    let stored = Guarded<CheckedContinuation<Void, Never>?>(nil)
    let waiter = Task.detached {
      await withTaskCancellationHandler {
        await withCheckedContinuation { done in
          guard !Task.isCancelled else { return done.resume() }
          stored.change { if isFixed, Task.isCancelled { done.resume() } else { $0 = done } }
        }
      } onCancel: {
        stored.change { $0.take() }?.resume()
      }
    }
    await together(1) { _ in waiter.cancel() }
    await waiter.value
    return true
  }

  private static func missingBarrier(_ isFixed: Bool) async -> Bool {
    let queue = DispatchQueue(label: "names", attributes: .concurrent)
    let (first, last) = (Guarded("Ada"), Guarded("Lovelace"))
    queue.async(flags: isFixed ? .barrier : []) { (first.value, last.value) = ("Alan", "Turing") }
    return ["Ada Lovelace", "Alan Turing"].contains(queue.sync { "\(first.value) \(last.value)" })
  }

  private static func twoQueueOrders(_ isFixed: Bool) async -> Bool {
    let (queues, calls) = (["model", "cache"].map { DispatchQueue(label: $0) }, Guarded(0))
    await together(2) { role in
      let outer = isFixed ? 0 : role
      queues[outer].sync { queues[1 - outer].sync { calls.change { $0 += 1 } } }
    }
    return calls.value == 2
  }

  /// The main actor keeps other code of its own out, but not another thread.
  @MainActor private static func mainActorAgainstThread(_ isFixed: Bool) async -> Bool {
    let badge = Guarded(0)
    let other = Task.detached { badge.change { $0 += 1 } }
    if isFixed { badge.change { $0 += 1 } } else { badge.value += 1 }
    await other.value
    return badge.value == 2
  }
}

/// Runs each role on a queue, and waits for all.
package func together(_ count: Int, _ role: @escaping @Sendable (Int) -> Void) async {
  let group = DispatchGroup()
  for number in 0..<count { DispatchQueue.global().async(group: group) { role(number) } }
  await withCheckedContinuation { done in group.notify(queue: .global()) { done.resume() } }
}

/// A value behind one of the app's own locks. Sendable because that guards it.
package final class Guarded<Value>: @unchecked Sendable {
  package let lock: any NSLocking
  private var stored: Value

  package init(_ value: Value, lock: any NSLocking = NSLock()) {
    (stored, self.lock) = (value, lock)
  }

  package var value: Value {
    get { change { $0 } }
    set { change { $0 = newValue } }
  }

  package func change<Result>(_ body: (inout Value) -> Result) -> Result {
    lock.withLock { body(&stored) }
  }
}

private final class PosixLock: NSLocking {
  private let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)

  init() { pthread_mutex_init(mutex, nil) }
  deinit { mutex.deallocate() }

  func lock() { pthread_mutex_lock(mutex) }
  func unlock() { pthread_mutex_unlock(mutex) }
}
