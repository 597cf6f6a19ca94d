import Foundation
import NotificationMocks
import TestSupport
import Testing

struct MockNotificationCenterTests {
  private let center = MockNotificationCenter()
  private let seen = MethodStub<Int, Void>(returning: ())

  @Test func observersAreCalledInTheOrderAdded() {
    var tokens = (0..<20).map { index in center.observe(cartChanged) { _ in seen(index) } }
    tokens.remove(at: 3)
    #expect(center.observerCount == 19)
    withExtendedLifetime(tokens) { center.post(name: cartChanged) }
    #expect(seen.calls == (0..<20).filter { $0 != 3 })
  }

  @Test func twoCentersAreApart() {
    let other = MockNotificationCenter()
    withExtendedLifetime(center.observe(itemCount) { seen($0) }) { other.post(itemCount, 1) }
    #expect(seen.calls.isEmpty && center.posted.isEmpty)
    #expect(other.posted(itemCount) == [1])
  }

  @Test func theRecordShowsSendersThatLiveAndValues() {
    let cart = Cart()
    center.post(name: cartChanged, object: cart)
    center.post(name: cartChanged, object: "text")
    center.post(name: cartChanged, object: NSNumber(value: 1e100))
    #expect(center.posted[0].object as? Cart === cart)
    #expect(center.posted[1].object as? String == "text")
    #expect(center.posted[2].object as? NSNumber == NSNumber(value: 1e100))
  }

  @Test func anObserverMayPost() {
    let token = center.observe(itemCount) {
      if $0 < 3 { center.post(itemCount, $0 + 1) }
      seen($0)
    }
    withExtendedLifetime(token) { center.post(itemCount, 1) }
    #expect(center.posted(itemCount) == [1, 2, 3])
    #expect(seen.calls == [3, 2, 1])
  }

  @Test func postsCrossToAndFromTheRealCenterOnce() {
    let real = center.notificationCenter
    let tokens = [center.observe(itemCount) { seen($0) }, real.observe(itemCount) { seen(-$0) }]
    withExtendedLifetime(tokens) {
      center.post(itemCount, 1)
      real.post(itemCount, 2)
    }
    #expect(seen.calls.sorted() == [-2, -1, 1, 2])
    #expect(center.posted(itemCount) == [1, 2])
  }

  @Test func anAnswerOnTheRealCenterIsRecordedAfterItsCause() {
    let real = center.notificationCenter
    let token = real.observe(cartChanged) { _ in real.post(name: syncStarted) }
    withExtendedLifetime(token) { center.post(name: cartChanged) }
    #expect(center.posted.map(\.name) == [cartChanged, syncStarted])
  }

  @Test func anAnswerOfTheSameNameOnTheRealCenterIsNotTakenForAnEcho() {
    let (real, cart) = (center.notificationCenter, Cart())
    let token = real.observe(itemCount, from: cart) { real.post(itemCount, $0 + 1) }
    withExtendedLifetime(token) { center.post(itemCount, 1, from: cart) }
    #expect(center.posted(itemCount) == [1, 2])
  }

  @Test func aPostThatCannotBeComparedIsStillRecordedOnce() {
    struct Opaque {}
    center.post(
      name: cartChanged, object: Opaque(), userInfo: [1: Double.nan, 2: Opaque(), 3: Cart()])
    #expect(center.posted.count == 1)
  }

  #if !canImport(Darwin) && compiler(>=6.3)
    @Test func aTypedMessageOnTheRealCenterDoesNotTrap() {
      struct Message: NotificationCenter.AsyncMessage { typealias Subject = Cart }
      center.notificationCenter.post(Message())
      center.post(itemCount, 1)
      #expect(center.posted(itemCount) == [1])
    }
  #endif

  @Test func postsFromManyThreadsAllArrive() {
    withExtendedLifetime(center.observe(itemCount) { seen($0) }) {
      DispatchQueue.concurrentPerform(iterations: 100) { index in
        let poster: any NotificationPoster = index < 50 ? center : center.notificationCenter
        let token = center.observe(syncStarted) { _ in }
        poster.post(itemCount, index)
        token.cancel()
      }
    }
    #expect(seen.calls.sorted() == Array(0..<100))
    #expect(center.posted(itemCount).sorted() == Array(0..<100))
  }

  @Test func theDeepestNestingFitsTheStackOfASecondaryThread() async {
    let found = await failures {
      let center = MockNotificationCenter()
      let recorder = NotificationRecorder(itemCount, on: center)
      let token = center.observe(itemCount) { center.notificationCenter.post(itemCount, $0 + 1) }
      await withCheckedContinuation { continuation in
        let thread = Thread {
          center.post(itemCount, 1)
          continuation.resume()
        }
        thread.stackSize = 512 * 1024
        thread.start()
      }
      token.cancel()
      #expect(recorder.received.count == 100)
    }
    #expect(
      found.headlines == [
        #""cart.changed" was posted from within 100 other posts, so it was dropped."#
      ])
  }

  @Test func endlessPostingFailsOnceAndTheCenterLivesOn() {
    let line = #line + 3
    let found = failures {
      let center = MockNotificationCenter()
      let tokens = (1...2).map { _ in center.observe(itemCount) { center.post(itemCount, $0) } }
      withExtendedLifetime(tokens) { center.post(itemCount, 1) }
      center.post(name: syncStarted)
      #expect(center.posted.count == 101)
    }
    found.expectOne(
      """
      "cart.changed" was posted from within 100 other posts, so it was dropped.

      Observers are setting each other off without end. Post only when something has changed.
      """, line: line)
  }

  @Test func aCenterIsReleased() {
    weak var released: MockNotificationCenter?
    let real: NotificationCenter
    do {
      let center = MockNotificationCenter()
      (released, real) = (center, center.notificationCenter)
      expectNotification(cartChanged, on: center) { center.post(name: cartChanged) }
    }
    real.post(name: cartChanged)
    #expect(released == nil)
  }
}
