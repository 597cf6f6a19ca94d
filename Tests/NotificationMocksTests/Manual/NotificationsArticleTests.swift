import Foundation
import NotificationMocks
import Testing

@MainActor
private final class Basket {
  nonisolated static let changed = NotificationKey<Int>("basket.changed")
  private let poster: any NotificationPoster
  private var items: [String] = []

  init(poster: any NotificationPoster = NotificationCenter.default) { self.poster = poster }

  func add(_ item: String) {
    items.append(item)
    poster.post(Basket.changed, items.count, from: self)
  }
}

@MainActor
private final class Badge {
  private(set) var count = 0
  private var token: NotificationToken?

  init(observer: any NotificationObserver = NotificationCenter.default) {
    token = observer.observeOnMainActor(Basket.changed) { [weak self] in self?.count = $0 }
  }
}

@MainActor
struct NotificationsArticleTests {
  @Test func expectingAPost() {
    let center = MockNotificationCenter()
    let basket = Basket(poster: center)

    expectNotification(Basket.changed, on: center, from: basket, payload: 1) {
      basket.add("tea")
    }
  }

  @Test func readingAnExistingNotification() {
    let center = MockNotificationCenter()

    let keyboardShown = NotificationKey<Double>(
      Notification.Name("UIKeyboardDidShowNotification"),
      read: { $0.userInfo?["UIKeyboardAnimationDurationUserInfoKey"] as? Double })

    center.post(
      name: keyboardShown.name, object: nil,
      userInfo: ["UIKeyboardAnimationDurationUserInfoKey": 0.25])
    #expect(center.posted(keyboardShown) == [0.25])
  }

  @Test func awaitingAPost() async throws {
    let center = MockNotificationCenter()
    let basket = Basket(poster: center)

    let recorder = NotificationRecorder(Basket.changed, on: center) { $0 > 1 }
    Task {
      basket.add("tea")
      basket.add("milk")
    }
    #expect(try await recorder.nextPost() == 2)
  }

  @Test func postingLater() {
    let timeline = Timeline()
    let center = MockNotificationCenter(timeline: timeline)
    let badge = Badge(observer: center)
    center.post(Basket.changed, 3, after: .seconds(5))

    timeline.advance(by: .seconds(5))
    #expect(badge.count == 3)
  }

  @Test func findingLeaks() {
    let center = MockNotificationCenter()

    center.expectObserversRemoved {
      _ = Badge(observer: center)
    }
  }
}

#if canImport(XCTest)
  import XCTest

  final class NotificationsArticleXCTests: XCTestCase {
    func testAnExpectation() async {
      let center = MockNotificationCenter()
      let basket = await Basket(poster: center)

      let changed = NotificationExpectation(Basket.changed, on: center)
      Task { await basket.add("tea") }
      await fulfillment(of: [changed], timeout: 10)
    }
  }
#endif
