import Foundation
import TimerSeams
import UnderstudyCore

extension Timeline {
  /// A date source that reads this timeline's wall clock.
  public var dateSource: some DateSource { TimelineDateSource(timeline: self) }
}

private struct TimelineDateSource: DateSource {
  let timeline: Timeline

  var now: Date { timeline.now }
}
