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
  /// Its action is this package's own, and neither blocks nor runs or releases the user's code.
  package static let neverBlocks = EventOptions(rawValue: 1 << 4)
  /// It was scheduled with no delay.
  static let immediate = EventOptions(rawValue: 1 << 5)
  /// It is due at a date, so setting the wall clock moves it.
  package static let followsDate = EventOptions(rawValue: 1 << 6)

  // A debug build spends most of an event's time in `OptionSet`'s generic forms of these two.

  package func has(_ option: EventOptions) -> Bool { rawValue & option.rawValue != 0 }

  package func adding(_ other: EventOptions) -> EventOptions {
    EventOptions(rawValue: rawValue | other.rawValue)
  }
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

/// The text of an event or of a line in the transcript. Most are never read.
package enum EventLabel: Sendable {
  case text(String)
  /// Makes the text when it is read. It must give the same text each time, and never block.
  case deferred(@Sendable () -> String)

  package var text: String {
    switch self {
    case .text(let text): text
    case .deferred(let make): make()
    }
  }
}

/// Something that is due on a timeline. Kept small, because a million may be pending.
package struct Event {
  /// Nil once the event has been cancelled or has fired.
  package var action: (() -> Void)?
  var due: Duration = .zero
  /// Counts up in the order of scheduling, and is never used twice.
  var serial = 0
  package let label: EventLabel
  let kind: EventKind
  package var options: EventOptions
  /// Zero when the line is not known.
  let line: UInt32
  let fileID: StaticString

  package init(
    _ label: EventLabel, kind: EventKind, site: CallSite?, options: EventOptions,
    action: @escaping () -> Void
  ) {
    self.action = action
    self.label = label
    self.kind = kind
    self.options = options
    if let site {
      (fileID, line) = (site.fileID, UInt32(clamping: site.line))
    } else {
      (fileID, line) = ("", 0)
    }
  }

  var location: String? {
    line == 0 ? nil : CallSite.describe(file: "\(fileID)", line: Int(clamping: line))
  }
}
