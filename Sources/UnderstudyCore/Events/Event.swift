/// The column of the transcript that says where an event came from.
package enum EventKind: String, Sendable {
  case event, clock, timer, dispatch, notification, location, geocoding, network
}

/// How an event is fired and counted.
package struct EventOptions: OptionSet, Sendable {
  package let rawValue: UInt8

  package init(rawValue: UInt8) { self.rawValue = rawValue }

  /// Fires on the main thread, whichever thread moves time.
  package static let onMain = EventOptions(rawValue: 1 << 0)
  /// Adds no line to the transcript when it fires.
  package static let silent = EventOptions(rawValue: 1 << 1)
  /// Belongs to a chain that is known to end, so it is no sign of an endless repeat.
  package static let finite = EventOptions(rawValue: 1 << 2)
  /// Keeps its order among such events of its kind, even under exploration.
  package static let inOrder = EventOptions(rawValue: 1 << 3)
  /// It was scheduled with no delay.
  static let immediate = EventOptions(rawValue: 1 << 4)
}

/// An event's place among those that are due at the same instant.
package enum TieOrder: Sendable {
  /// After those that were scheduled before it.
  case scheduled
  /// Threads race to schedule it, so among the racing events of its step it goes by a key.
  case racing(key: String)
  /// That of the event which it repeats.
  case inherited(rank: Int)
}

/// Something that is due on a timeline. Kept small, because a million may be pending.
struct Event {
  /// Nil once the event has been cancelled or has fired.
  var action: (() -> Void)?
  var label: String
  var due: Duration = .zero
  /// Counts up in the order of scheduling, and is never used twice.
  var serial = 0
  let fileID: StaticString
  let kind: EventKind
  var options: EventOptions
  /// Zero when the line is not known.
  let line: UInt32

  init(
    _ label: String, kind: EventKind, site: CallSite?, options: EventOptions,
    action: @escaping () -> Void
  ) {
    self.action = action
    self.label = label
    self.kind = kind
    self.options = options
    fileID = site?.fileID ?? ""
    line = UInt32(clamping: site?.line ?? 0)
  }

  var location: String? {
    line == 0 ? nil : CallSite.describe(file: "\(fileID)", line: Int(clamping: line))
  }
}
