import Foundation
import NotificationMocks
import TestSupport
import Testing

struct OutlivedCenterTests {
  @Test func aMockFromAnEarlierTestFailsThisOneOnce() {
    let earlier = TestRun()
    let mock = TestRun.$scoped.withValue(earlier) {
      MockNotificationCenter(fileID: "App/Shared.swift", line: 4)
    }
    earlier.end(as: .test(named: "earlier()"))

    let found = failures { for _ in 1...2 { mock.post(name: cartChanged) } }

    #expect(
      found.headlines == [
        "The MockNotificationCenter made at Shared.swift:4 has outlived its test, earlier()."
      ])
  }
}
