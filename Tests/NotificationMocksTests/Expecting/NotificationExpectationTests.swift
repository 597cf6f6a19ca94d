#if canImport(XCTest)
  import NotificationMocks
  import XCTest

  final class NotificationExpectationTests: XCTestCase {
    func testAPostFromAnotherThreadFulfills() async {
      for kind in CenterKind.allCases {
        let center = kind.make()
        let posted = NotificationExpectation(cartChanged, on: center)
        posted.expectedFulfillmentCount = 2
        DispatchQueue.global().async { for count in 1...2 { center.post(itemCount, count) } }
        await fulfillment(of: [posted], timeout: 60)
      }
    }

    func testOnlyAMatchFulfills() {
      let (center, cart) = (MockNotificationCenter(), Cart())
      let posted = NotificationExpectation(itemCount, on: center, from: cart) { $0 == 3 }
      center.post(itemCount, 3)
      center.post(itemCount, 2, from: cart)
      XCTAssertEqual(XCTWaiter().wait(for: [posted], timeout: 0), .timedOut)
      XCTAssertEqual(
        posted.expectationDescription, #""cart.changed" from the given Cart is posted"#)
      XCTAssertEqual(center.observerCount, 0)
    }
  }
#endif
