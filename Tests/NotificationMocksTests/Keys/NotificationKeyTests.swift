import Foundation
import NotificationMocks
import Testing

struct NotificationKeyTests {
  private let center = MockNotificationCenter()

  @Test func thePayloadTravelsInUserInfo() {
    center.post(itemCount, 3)
    center.post(NotificationKey<Int>(cartChanged, userInfoKey: "count"), 4)
    #expect(center.posted.map { $0.userInfo as? [String: Int] } == [["payload": 3], ["count": 4]])
  }

  @Test func onlyItsOwnNameAndTypeAreRead() {
    center.post(name: cartChanged, object: nil, userInfo: ["payload": 1])
    center.post(name: cartChanged, object: nil, userInfo: ["payload": "2"])
    center.post(name: syncStarted, object: nil, userInfo: ["payload": 3])
    center.post(name: cartChanged)
    #expect(center.posted(itemCount) == [1])
  }

  @Test func aVoidKeyNeedsNoUserInfo() {
    let key = NotificationKey<Void>(cartChanged)
    center.post(key)
    center.post(itemCount, 1)
    #expect(center.posted.first?.userInfo == nil)
    #expect(center.posted(key).count == 2)
  }

  @Test func aNilPayloadDiffersFromAMissingOne() {
    let key = NotificationKey<Int?>(cartChanged)
    center.post(key, nil)
    center.post(name: cartChanged)
    center.post(key, 2)
    #expect(center.posted(key) == [nil, 2])
  }

  @Test func anExistingNotificationCanBeReadAndWritten() {
    let read: @Sendable (Notification) -> Bool? = { ($0.userInfo?["state"] as? Int).map { $0 > 0 } }
    let readOnly = NotificationKey(syncStarted, read: read)
    center.post(name: syncStarted, object: nil, userInfo: ["state": 0])
    center.post(readOnly, true)
    center.post(NotificationKey(syncStarted, read: read) { ["state": $0 ? 1 : 0] }, true)
    #expect(center.posted(readOnly) == [false, true, true])
    #expect(center.posted.last?.userInfo as? [String: Int] == ["state": 1])
  }
}
