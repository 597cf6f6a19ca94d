import Foundation
import NotificationMocks
import Testing

/// Each of these runs on the real center and on the mock.
struct NotificationObserverTests {
  private let seen = MethodStub<Int, Void>(returning: ())

  @Test(arguments: CenterKind.allCases) func observesItsNameUntilCancelled(kind: CenterKind) {
    let center = kind.make()
    let token = center.observe(cartChanged) { seen($0.userInfo?["count"] as? Int ?? 0) }
    center.post(name: cartChanged, object: nil, userInfo: ["count": 1])
    center.post(name: syncStarted)
    center.post(Notification(name: cartChanged, userInfo: ["count": 2]))
    token.cancel()
    token.cancel()
    center.post(name: cartChanged)
    #expect(seen.calls == [1, 2])
  }

  @Test(arguments: CenterKind.allCases) func releasingTheTokenEndsIt(kind: CenterKind) {
    let center = kind.make()
    withExtendedLifetime(center.observe(itemCount) { (count: Int) in seen(count) }) {
      center.post(itemCount, 1)
      center.post(name: cartChanged)
    }
    center.post(itemCount, 2)
    #expect(seen.calls == [1])
  }

  @Test(arguments: CenterKind.allCases) func sendersAreComparedByIdentity(kind: CenterKind) {
    let (center, cart) = (kind.make(), Cart())
    withExtendedLifetime(center.observe(itemCount, from: cart) { seen($0) }) {
      center.post(itemCount, 1, from: cart)
      center.post(itemCount, 2, from: Cart())
      center.post(itemCount, 3)
    }
    #expect(seen.calls == [1])
  }

  @Test(arguments: CenterKind.allCases) func aSenderIsNotKeptAlive(kind: CenterKind) {
    let center = kind.make()
    weak var released: Cart?
    func observe() -> NotificationToken {
      let cart = Cart()
      released = cart
      center.post(name: syncStarted, object: cart)
      return center.observe(itemCount, from: cart) { seen($0) }
    }
    withExtendedLifetime(observe()) {
      #expect(released == nil)
      center.post(itemCount, 1)
    }
    #expect(seen.calls.isEmpty)
  }

  @Test(arguments: CenterKind.allCases) func oneRemovedDuringDeliveryIsNotCalled(kind: CenterKind) {
    let center = kind.make()
    let tokens = Locked<[NotificationToken]>([])
    tokens.replace(
      with: (1...3).map { _ in
        center.observe(itemCount) {
          seen($0)
          tokens.replace(with: [])
        }
      })
    center.post(itemCount, 1)
    #expect(seen.calls == [1])
  }

  @Test(arguments: CenterKind.allCases) func oneAddedDuringDeliveryMissesIt(kind: CenterKind) {
    let center = kind.make()
    let tokens = Locked<[NotificationToken]>([])
    let first = center.observe(itemCount) { _ in
      let token = center.observe(itemCount) { seen($0) }
      tokens.withLock { $0.append(token) }
    }
    center.post(itemCount, 1)
    center.post(itemCount, 2)
    first.cancel()
    #expect(seen.calls == [2])
  }

  @MainActor @Test(arguments: CenterKind.allCases)
  func aPostOnMainReachesTheMainActorAtOnce(kind: CenterKind) {
    let center = kind.make()
    var calls: [String] = []
    let tokens = [
      center.observeOnMainActor(syncStarted) { calls.append($0.name.rawValue) },
      center.observeOnMainActor(itemCount) { calls.append("\($0)") },
    ]
    withExtendedLifetime(tokens) {
      center.post(name: syncStarted)
      center.post(itemCount, 3)
    }
    #expect(calls == ["sync.started", "3"])
  }

  @MainActor @Test(arguments: CenterKind.allCases)
  func aPostFromElsewhereArrivesLaterUnlessCancelled(kind: CenterKind) async {
    let center = kind.make()
    let kept = center.observeOnMainActor(itemCount) { seen($0) }
    let cancelled = center.observeOnMainActor(itemCount) { seen(-$0) }
    func postFromAnotherThread() {
      let done = DispatchSemaphore(value: 0)
      Thread.detachNewThread {
        for count in 1...3 { center.post(itemCount, count) }
        done.signal()
      }
      done.wait()
    }
    postFromAnotherThread()
    #expect(seen.calls.isEmpty)
    cancelled.cancel()
    await Timeline().settle()
    kept.cancel()
    #expect(seen.calls == [1, 2, 3])
  }

  @Test(arguments: CenterKind.allCases) func payloadsAreBufferedFromTheCallOn(kind: CenterKind)
    async
  {
    let center = kind.make()
    let payloads = center.payloads(of: itemCount)
    center.post(itemCount, 1)
    center.post(itemCount, 2)
    #expect(await payloads.prefix(2).reduce([]) { $0 + [$1] } == [1, 2])
  }

  @Test func aStreamStopsObservingWhenCancelledOrReleased() async {
    let center = MockNotificationCenter()
    _ = center.payloads(of: itemCount)
    let payloads = center.payloads(of: itemCount)
    #expect(center.observerCount == 1)
    let task = Task { for await _ in payloads {} }
    task.cancel()
    await task.value
    #expect(center.observerCount == 0)
  }
}
