#if !REACHES_LIBRARIES
  import Foundation

  /// Gives the files in a device's folders virtual dates, where the calls that write them cannot be seen.
  ///
  /// It runs before time moves and before the app reads a file's attributes. So whatever has a real
  /// date by then was written at the present instant.
  ///
  /// Sendable because `timeline` is set only once, and weak reads are atomic.
  final class FileDateSweep: TimelineParticipant, @unchecked Sendable {
    private let folders: DeviceFolders
    private weak var timeline: Timeline?
    /// Dates are real if they lie between this and the present. It is early, as the kernel's clock may be.
    private let realStart = onTheMachine { Date() } - 1
    /// The dates that were set here. They look real too, in a simulation that starts at the real date.
    private let given = Locked<[String: [FileAttributeKey: Date]]>([:])

    init(_ folders: DeviceFolders, on timeline: Timeline) {
      (self.folders, self.timeline) = (folders, timeline)
    }

    static func run() { World.current?.timeline.participant(Self.self)?.reconcile() }

    var needsReconciling: Bool { folders.root != nil }

    func reconcile() {
      guard let root = folders.root, let now = timeline?.wallClock.now else { return }
      onTheMachine {
        for name in FileManager.default.subpaths(atPath: root) ?? [] {
          stamp("\(root)/\(name)", with: now)
        }
      }
    }

    private func stamp(_ path: String, with now: Date) {
      let files = FileManager.default
      // Setting a link's dates would set those of its target, which may lie outside.
      guard let attributes = try? files.attributesOfItem(atPath: path),
        attributes[.type] as? FileAttributeType != .typeSymbolicLink
      else { return }
      for key in [FileAttributeKey.creationDate, .modificationDate] {
        guard let date = attributes[key] as? Date, date >= realStart, date <= Date() + 1,
          given.withLock({ $0[path]?[key] }).map({ abs($0.timeIntervalSince(date)) > 1e-5 }) ?? true
        else { continue }
        try? files.setAttributes([key: now], ofItemAtPath: path)
        given.withLock { $0[path, default: [:]][key] = now }
      }
    }
  }
#endif
