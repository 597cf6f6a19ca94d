import CUnderstudySimulation

/// The permits, groups and suspensions that a simulation's code has taken and not given back.
///
/// Other tests may share those objects, so the end of the simulation waits for them.
final class Holdings: Sendable {
  /// Who took a permit of a semaphore, and where.
  struct Permit: Sendable {
    let strand: Int
    let callers: CallStack
    fileprivate let semaphore: DispatchReference
  }

  private let permits = Locked<[UInt: [Permit]]>([:])
  /// How often each group was entered, and each queue or source suspended.
  private let counts = Locked<[UInt: Int]>([:])

  var isEmpty: Bool { permits.withLock { $0.isEmpty } && counts.withLock { $0.isEmpty } }

  func didChange(_ hold: us_hold, of object: UnsafeMutableRawPointer?, isTaken: Bool) {
    let key = UInt(bitPattern: object)
    guard hold == .permit else {
      return counts.withLock { counts in
        let count = (counts[key] ?? 0) + (isTaken ? 1 : -1)
        counts[key] = count > 0 ? count : nil
      }
    }
    let strand = us_this_thread().pointee.strand
    let new =
      isTaken
      ? Permit(strand: strand, callers: .current, semaphore: DispatchReference(object)) : nil
    permits.withLock { permits in
      if let new { return permits[key, default: []].append(new) }
      guard let index = permits[key].map({ $0.firstIndex { $0.strand == strand } ?? 0 }) else {
        return
      }
      permits[key]?.remove(at: index)
      if permits[key]?.isEmpty == true { permits[key] = nil }
    }
  }

  func permits(of semaphore: UnsafeRawPointer?) -> [Permit] {
    permits.withLock { $0[UInt(bitPattern: semaphore)] ?? [] }
  }

  /// Gives back the permits of strands that were unwound, and so will never do that themselves.
  func returnPermits(ofStrand strand: Int) {
    let taken = permits.withLock { permits in
      defer {
        permits = permits.mapValues { $0.filter { $0.strand != strand } }.filter { !$1.isEmpty }
      }
      return permits.values.joined().filter { $0.strand == strand }
    }
    for permit in taken { us_system_signal(permit.semaphore.pointer) }
  }

  /// Whoever has a permit may still give it back. Dispatch traps if it frees a semaphore before that, so
  /// these are kept for good.
  func end() {
    for permit in permits.replace(with: [:]).values.joined() { us_retain(permit.semaphore.pointer) }
  }
}
