import Foundation
import Testing
import TimerMocks

struct DateSourceTests {
  @Test func theSystemSourceReadsTheRealDate() {
    let dates: any DateSource = .system
    let (before, now, after) = (Date(), dates.now, Date())
    #expect(before <= now && now <= after)
  }

  @Test func theTimelinesSourceFollowsTimeAndTheWallClock() {
    let timeline = Timeline(start: Date(timeIntervalSince1970: 100))
    let dates: any DateSource = timeline.dateSource
    timeline.advance(by: .seconds(5))
    #expect(dates.now == Date(timeIntervalSince1970: 105))
    timeline.setDate(Date(timeIntervalSince1970: 7))
    #expect(dates.now == Date(timeIntervalSince1970: 7))
  }
}
