import Foundation
import NotificationMocks
import TestSupport
import Testing

/// The test that runs first makes the mock, and the other misuses it.
struct OutlivedCenterTests {
  private static let leaked = Locked<(mock: MockNotificationCenter, owner: String)?>(nil)

  @Test func one() { use(in: #function) }
  @Test func another() { use(in: #function) }

  private func use(in test: String) {
    let (mock, owner) = Self.leaked.withLock { leaked in
      let made = leaked ?? (MockNotificationCenter(fileID: "App/Shared.swift", line: 4), test)
      leaked = made
      return made
    }
    let found = failures { for _ in 1...2 { mock.post(name: cartChanged) } }
    let expected =
      "The MockNotificationCenter made at Shared.swift:4 has outlived its test, \(owner)."
    #expect(found.headlines == (owner == test ? [] : [expected]))
  }
}
