import Foundation
import TestSupport
import Testing
import TimerMocks

struct OutlivedSchedulerTests {
  @Test func aMockFromAnEarlierTestFailsThisOneOnce() {
    let earlier = TestRun()
    let mock = TestRun.$scoped.withValue(earlier) {
      MockTimerScheduler(fileID: "App/Shared.swift", line: 4)
    }
    earlier.end(as: .test(named: "earlier()"))

    let found = failures { for _ in 1...2 { mock.schedule(after: .zero) {} } }

    #expect(
      found.headlines == [
        "The MockTimerScheduler made at Shared.swift:4 has outlived its test, earlier()."
      ])
  }
}
