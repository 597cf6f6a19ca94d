/// State of one kind that must be kept in step with a timeline's events, such as its `Timer`s.
///
/// The timeline owns it, so it must hold the timeline weakly.
package protocol TimelineParticipant: AnyObject, Sendable {
  /// Whether anything may have changed without notice. It must answer at once, and never block.
  var needsReconciling: Bool { get }

  /// Brings the scheduled events up to date with such changes.
  ///
  /// It is called with no lock held: before time moves, before pending events are listed, and once
  /// more when the timeline has ended.
  func reconcile()

  /// Called when the wall clock has been set apart from elapsed time.
  func dateWasSet()
}

extension TimelineParticipant {
  package var needsReconciling: Bool { true }
  package func dateWasSet() {}
}

/// The objects that kinds keep for one timeline, at most one of each type.
///
/// Sendable because `lock` guards both lists.
final class Participants: @unchecked Sendable {
  private let lock = Locked(())
  private var objects: [ObjectIdentifier: AnyObject] = [:]
  /// Those of the objects that take part in the timeline's steps. Nil while there are none.
  private var active: [any TimelineParticipant]?

  var needReconciling: Bool {
    lock.lock()
    let active = active
    lock.unlock()
    return active?.contains { $0.needsReconciling } ?? false
  }

  func object<Object: AnyObject & Sendable>(_ type: Object.Type) -> Object? {
    lock.run { objects[ObjectIdentifier(type)] }.map { unsafeDowncast($0, to: type) }
  }

  /// Adds an object, unless another thread has just added one of its type. Returns the one that counts.
  func add<Object: AnyObject & Sendable>(_ object: Object) -> Object {
    lock.run {
      if let rival = objects[ObjectIdentifier(Object.self)] {
        return unsafeDowncast(rival, to: Object.self)
      }
      objects[ObjectIdentifier(Object.self)] = object
      if let participant = object as? any TimelineParticipant {
        active = (active ?? []) + [participant]
      }
      return object
    }
  }

  func reconcile() {
    guard let all = lock.run({ active }) else { return }
    for participant in all { participant.reconcile() }
  }

  func dateWasSet() {
    guard let all = lock.run({ active }) else { return }
    for participant in all { participant.dateWasSet() }
  }

  func end() {
    reconcile()
    // They leave the lock as the result, so that they are released outside it.
    _ = lock.run {
      defer { (objects, active) = ([:], nil) }
      return objects
    }
  }
}
