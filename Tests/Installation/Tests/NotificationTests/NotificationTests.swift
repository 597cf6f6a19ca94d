import Foundation
import NotificationMocks
import Testing

#if MAIN_ACTOR
  @MainActor
#endif
@Suite struct NotificationTests {
  let name = Notification.Name("saved")
  let center = MockNotificationCenter()

  @Test func postingAndObserving() {
    let (poster, observer): (any NotificationPoster, any NotificationObserver) = (center, center)
    let counts = MethodStub<Int?, Void>()
    let key = NotificationKey<Int>("cart.changed")
    let tokens = [
      observer.observe(name) { notification in counts(notification.userInfo?["count"] as? Int) },
      observer.observe(key) { (count: Int) in counts(count) },
    ]
    poster.post(name: name, object: nil, userInfo: ["count": 1])
    poster.post(key, 3)
    #expect(counts.calls == [1, 3] && center.posted.count == 2 && center.observerCount == 2)
    for token in tokens { token.cancel() }
    #expect(center.observerCount == 0)
  }

  @Test func expectations() {
    expectNotification(name, on: center) { center.notificationCenter.post(name: name, object: nil) }
    expectNoNotification(name, on: center) {}
  }

  @Test func awaitedExpectation() async {
    await expectNotification(name, on: center, count: 2) {
      for _ in 0..<2 {
        await Task.yield()
        center.post(name: name, object: nil, userInfo: nil)
      }
    }
  }
}
