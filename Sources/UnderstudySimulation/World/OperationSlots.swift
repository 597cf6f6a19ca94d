import Foundation

/// The places in an `OperationQueue` that limits how many operations run at once.
///
/// When an operation finishes, Foundation gives the free places to its dependents in the order of a `Set`
/// of their addresses, which differs from run to run. So a simulation has it hand over all of them, by
/// not counting their places at first, and then starts them in order as places become free.
struct OperationSlots {
  #if REACHES_LIBRARIES
    private static let fields = RealWork.run { () -> [StoredProperty]? in
      let sample = OperationQueue()
      let found = ["__numExecOps", "__actualMaxNumOps", "__queueLock"].compactMap {
        StoredProperty($0, of: sample)
      }
      let isKnown =
        found.count == 3 && found[0].sample is Int32 && found[1].sample is Int32
        && found[2].sample is NSLock
      return isKnown ? found : nil
    }
  #endif

  let queue: OperationQueue
  private let taken: UnsafeMutablePointer<Int32>
  private let limit: UnsafeMutablePointer<Int32>
  private let lock: NSLock

  /// Nil for a queue with no limit.
  init?(of queue: OperationQueue) {
    #if REACHES_LIBRARIES
      guard let addresses = Self.fields?.map({ $0.address(in: queue) }) else { return nil }
      self.queue = queue
      taken = addresses[0].assumingMemoryBound(to: Int32.self)
      limit = addresses[1].assumingMemoryBound(to: Int32.self)
      lock = addresses[2].load(as: NSLock.self)
      guard limit.pointee < .max else { return nil }
    #else
      return nil
    #endif
  }

  /// Call it while Foundation hands an operation over, and so holds the queue's lock.
  func giveBack() { taken.pointee -= 1 }

  func takeAgain() { RealWork.run { lock.withLock { taken.pointee += 1 } } }

  /// Whether one more may start, if so many of those that have a place are still waiting.
  func hasRoom(besides waiting: Int) -> Bool {
    RealWork.run { lock.withLock { Int(taken.pointee) - waiting < Int(limit.pointee) } }
  }
}
