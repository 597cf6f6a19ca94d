import Foundation
import NotificationMocks
import TestSupport
import Testing

struct ExpectNotificationTests {
  private let center = MockNotificationCenter()
  private let awaitAdvice = "If a task posts it later, await that work inside the closure."
  private let surplusAdvice =
    "If some of these posts are right, change the count or narrow the check with from: or where:."

  private func post(_ counts: Int...) {
    for count in counts { center.post(itemCount, count) }
  }

  private func postFromATask(_ count: Int) async {
    await Task.detached { center.post(itemCount, count) }.value
  }

  @Test(arguments: CenterKind.allCases) func returnsWhatCameWhileTheClosureRan(kind: CenterKind) {
    let center = kind.make()
    center.post(itemCount, 1)
    let caught = expectNotification(cartChanged, on: center) { center.post(itemCount, 2) }
    #expect(caught.map(itemCount.payload) == [2])
  }

  @Test func aPayloadIsComparedAsItWasPosted() async {
    final class Order: Equatable, Sendable {
      let isPaid: Locked<Bool>
      init(isPaid: Bool) { self.isPaid = Locked(isPaid) }
      static func == (left: Order, right: Order) -> Bool { left.isPaid.value == right.isPaid.value }
    }
    let (paid, order) = (NotificationKey<Order>("paid"), Order(isPaid: true))
    await expectNotification(paid, on: center, count: 2, payload: Order(isPaid: true)) {
      center.post(paid, order)
      await Task.detached { center.post(paid, order) }.value
      order.isPaid.replace(with: false)
      center.post(paid, order)
    }
  }

  @Test func filtersAndCountsPass() {
    let isMany: @Sendable (Int) -> Bool = { $0 > 1 }
    #expect(expectNotification(itemCount, on: center, count: 2...) { post(1, 2, 3) } == [1, 2, 3])
    #expect(expectNotification(itemCount, on: center, payload: 2) { post(1, 2) } == [2])
    #expect(expectNotification(itemCount, on: center, where: isMany) { post(1, 2) } == [2])
    expectNoNotification(itemCount, on: center, where: isMany) { post(1) }
    expectNoNotification(syncStarted, on: center) { post(1) }
    #expect(center.observerCount == 0)
  }

  @MainActor @Test func eachFormTakesAnAsynchronousClosure() async {
    let caught = await expectNotification(cartChanged, on: center) { await postFromATask(1) }
    #expect(caught.count == 1)
    #expect(await expectNotification(itemCount, on: center) { await postFromATask(2) } == [2])
    let found = await failures {
      await expectNotification(itemCount, on: center, payload: 4) { await postFromATask(3) }
      await expectNoNotification(cartChanged, on: center) { await postFromATask(1) }
      await expectNoNotification(itemCount, on: center) { await postFromATask(1) }
      await expectNotifications(inOrder: [syncStarted], on: center) { await postFromATask(1) }
    }
    #expect(found.map(\.line) == Array(#line - 5...#line - 2))
  }

  @Test func aSynchronousClosureNeedsNoAwaitInAnAsynchronousTest() async {
    #expect(expectNotification(cartChanged, on: center) { post(1) }.count == 1)
    expectNoNotification(syncStarted, on: center) { post(1) }
  }

  @Test func anErrorIsRethrownWithNoFurtherFailure() {
    let found = failures {
      #expect(throws: CancellationError.self) {
        try expectNotification(cartChanged, on: center) { throw CancellationError() }
      }
    }
    #expect(found.isEmpty)
  }

  @Test func failsWhenNothingCame() {
    let line = #line + 1
    let found = failures { expectNotification(cartChanged, on: center) {} }
    found.expectOne(
      """
      Expected "cart.changed" to be posted once, but it was never posted.

      Nothing was posted on this center while the closure ran.

      Check the name. \(awaitAdvice)
      """, line: line)
  }

  @Test(arguments: CenterKind.allCases) func pointsAtTheNearestName(kind: CenterKind) {
    let center = kind.make()
    let line = #line + 2
    let found = failures {
      expectNotification(cartChanged, on: center) {
        center.post(name: syncStarted)
        center.post(name: Notification.Name("cart.change"))
      }
    }
    found.expectOne(
      """
      Expected "cart.changed" to be posted once, but it was never posted.

      Posted on this center while the closure ran:
        1. "sync.started"
        2. "cart.change"   <- nearest name

      Check the name. \(awaitAdvice)
      """, line: line)
  }

  @Test func saysWhyEachPostOfTheNameMissed() {
    let cart = Cart()
    let line = #line + 2
    let found = failures {
      expectNotification(itemCount, on: center, from: cart, payload: 3) {
        center.post(itemCount, 3)
        center.post(itemCount, 3, from: Cart())
        center.post(itemCount, 4, from: cart)
        center.post(name: cartChanged, object: cart, userInfo: ["payload": "3"])
      }
    }
    found.expectOne(
      """
      Expected "cart.changed" from the given Cart with 3 to be posted once, but no post matched.

      Posted on this center while the closure ran:
        1. "cart.changed" ["payload": 3]   <- no sender
        2. "cart.changed" ["payload": 3]   <- another sender
        3. "cart.changed" ["payload": 4]   <- another payload
        4. "cart.changed" ["payload": "3"]   <- no Int payload

      Check the sender and payload. \(awaitAdvice)
      """, line: line)
  }

  @Test func aLongListIsCutButKeepsTheNearestMiss() {
    let found = failures {
      expectNotification(cartChanged, on: center) {
        for index in 1...30 { center.post(name: index == 20 ? .init("Cart.changed") : syncStarted) }
      }
    }
    let shown = (1...10).map { "  \($0). \"sync.started\"\n" }.joined()
    #expect(
      found.map { $0.message.components(separatedBy: "\n\n")[1] } == [
        "Posted on this center while the closure ran:\n\(shown)"
          + "  20. \"Cart.changed\"   <- nearest name\n  and 19 more"
      ])
  }

  @Test func userInfoIsSortedAndShowsNoAddressOrCredential() {
    struct Login { let name = "ada", password = "hunter2" }
    let userInfo: [AnyHashable: Any] = [
      "b": NSObject(), "accessToken": "abc", "a": [Set([2, 1])], "c": Login(),
      "d": Int?.none as Any,
      "e": NSNumber(value: 2),
    ]
    let line = #line + 2
    let found = failures {
      expectNoNotification(itemCount, on: center) {
        center.post(name: cartChanged, object: nil, userInfo: userInfo)
      }
    }
    found.expectOne(
      """
      Expected "cart.changed" not to be posted, but it was posted once.

      Posted on this center while the closure ran:
        1. "cart.changed" ["a": [[1, 2]], "accessToken": ***, "b": NSObject, \
      "c": Login(name: "ada", password: ***), "d": nil, "e": 2]

      \(surplusAdvice)
      """, line: line)
  }

  @Test func longDeepAndOpaqueValuesAreCut() {
    struct Handle: CustomStringConvertible { let description = "<Handle 0x00007f00deadbeef>" }
    let payloads: [Any] = [String(repeating: "a", count: 999), [[[[[[1]]]]]], Handle()]
    let found = failures {
      expectNoNotification(cartChanged, on: center) {
        for payload in payloads {
          center.post(name: cartChanged, object: nil, userInfo: [0: payload])
        }
      }
    }
    #expect(
      found.map { $0.message.components(separatedBy: "\n\n")[1] } == [
        """
        Posted on this center while the closure ran:
          1. "cart.changed" [0: "\(String(repeating: "a", count: 195))…
          2. "cart.changed" [0: [[[[…]]]]]
          3. "cart.changed" [0: <Handle …>]
        """
      ])
  }

  @Test func eachKindOfCountIsCheckedAndWorded() {
    let failing: [any ExpectedCount] = [3, 3...4, 3..<6, 3..., ...1, ..<2]
    let passing: [any ExpectedCount] = [2, 2...4, 1..<3, 2..., ...2, ..<3]
    let found = failures {
      for count in failing + passing {
        expectNotification(cartChanged, on: center, count: count) { post(1, 2) }
      }
    }
    #expect(
      found.map { $0.message.prefix { $0 != "\n" } }
        == [
          "3 times", "3 to 4 times", "3 to 5 times", "at least 3 times", "at most once",
          "at most once",
        ]
        .map { "Expected \"cart.changed\" to be posted \($0), but it was posted twice." })
  }

  @Test func countsThatMeanNothingFail() {
    let counts: [any ExpectedCount] = [-1, 2..<2, ..<0, ...(-1), 0...]
    let found = failures {
      for count in counts { expectNotification(cartChanged, on: center, count: count) {} }
    }
    #expect(found.map(\.line) == Array(repeating: #line - 2, count: 5))
    let empty = "The count is an empty range. Pass a number, or a range such as 1...3."
    #expect(
      found.map(\.message) == [
        "The count is negative: -1. Pass zero or more.", empty, empty, empty,
        "The count allows any number, so this check cannot fail. Pass 1... for at least one.",
      ])
  }

  @Test func anOrderIgnoresOtherNames() {
    let caught = expectNotifications(inOrder: [syncStarted, cartChanged, cartChanged], on: center) {
      center.post(name: syncStarted)
      center.post(name: Notification.Name("other"))
      post(1, 2)
    }
    #expect(caught.map(itemCount.payload) == [nil, 1, 2])
  }

  @Test func aWrongOrderFails() {
    let line = #line + 2
    let found = failures {
      expectNotifications(inOrder: [syncStarted, cartChanged], on: center) {
        center.post(name: cartChanged)
        center.post(name: syncStarted)
      }
    }
    found.expectOne(
      """
      Expected "sync.started", "cart.changed" to be posted in that order, but "cart.changed" came \
      in place of "sync.started".

      Posted on this center while the closure ran:
        1. "cart.changed"
        2. "sync.started"

      List each post of these names, in order. Other names are ignored.
      """, line: line)
  }

  @Test func anOrderFailsOnAMissingOrSurplusPostAndOnNoNames() {
    let found = failures {
      expectNotifications(inOrder: [cartChanged, syncStarted], on: center) { post(1) }
      expectNotifications(inOrder: [cartChanged], on: center) { post(1, 2) }
      expectNotifications(inOrder: [], on: center) {}
    }
    #expect(
      found.map { $0.message.prefix { $0 != "\n" } } == [
        #"Expected "cart.changed", "sync.started" to be posted in that order, but "sync.started" did not come."#,
        #"Expected "cart.changed" to be posted in that order, but "cart.changed" came again afterwards."#,
        "The list of names is empty, so this check cannot fail. Name at least one.",
      ])
  }
}
