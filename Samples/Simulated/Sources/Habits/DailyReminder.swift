import Foundation

/// Reminds the user at the same hour of each day, wherever the phone is and whatever its clock does.
@MainActor public final class DailyReminder {
  /// When it has reminded the user.
  public private(set) var reminders: [Date] = []

  private let hour: Int
  private let calendar = Calendar.autoupdatingCurrent
  private var next: DispatchWorkItem?
  private var observer: (any NSObjectProtocol)?

  /// Starts with the next time that the clock shows `hour`.
  public init(hour: Int) {
    self.hour = hour
    observer = NotificationCenter.default.addObserver(
      forName: .NSSystemTimeZoneDidChange, object: nil, queue: .main
    ) { [weak self] _ in
      MainActor.assumeIsolated { self?.schedule() }
    }
    schedule()
  }

  private func schedule() {
    next?.cancel()
    let time = DateComponents(hour: hour, minute: 0)
    guard let date = calendar.nextDate(after: Date(), matching: time, matchingPolicy: .nextTime)
    else { return }
    let item = DispatchWorkItem { [weak self] in
      self?.reminders.append(Date())
      self?.schedule()
    }
    // A wall deadline keeps to the date when the user sets the clock.
    DispatchQueue.main.asyncAfter(wallDeadline: .now() + date.timeIntervalSinceNow, execute: item)
    next = item
  }
}
