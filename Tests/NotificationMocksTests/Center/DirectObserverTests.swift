import Foundation
import TestSupport
import Testing

@testable import NotificationMocks

/// Observers that are added straight to `notificationCenter`, as most code adds them.
struct DirectObserverTests {
  private let message = """
    Expected every observer to be removed, but 1 is left.

      1. "cart.changed", added to notificationCenter

    Pass the observer to removeObserver(_:). If its owner is never released, capture self weakly \
    in the handler.
    """

  @discardableResult
  private func observe(
    _ center: MockNotificationCenter, queue: OperationQueue? = nil,
    _ block: @escaping @Sendable (Notification) -> Void = { _ in }
  ) -> any NSObjectProtocol {
    center.notificationCenter.addObserver(
      forName: cartChanged, object: nil, queue: queue, using: block)
  }

  @Test func oneCountsUntilItIsRemoved() {
    let center = MockNotificationCenter()
    let observer = observe(center)
    #expect(center.observerCount == 1)
    center.notificationCenter.removeObserver(observer)
    withExtendedLifetime(observer) { #expect(center.observerCount == 0) }
  }

  @Test func oneWhoseTokenWasDroppedIsALeak() {
    let found = failures {
      let center = MockNotificationCenter()
      observe(center)
      center.expectNoObservers()
    }
    found.expectOne(message, line: #line - 2)
  }

  @Test func theScopedCheckIgnoresEarlierOnes() {
    let found = failures {
      let center = MockNotificationCenter()
      observe(center)
      center.expectObserversRemoved { center.notificationCenter.removeObserver(observe(center)) }
      center.expectObserversRemoved { observe(center) }
    }
    found.expectOne(message, line: #line - 2)
  }

  @Test func aRecorderOnTheRealCenterDoesNotCount() {
    let center = MockNotificationCenter()
    let recorder = NotificationRecorder(cartChanged, on: center.notificationCenter)
    center.post(name: cartChanged)
    #expect(center.observerCount == 0)
    #expect(recorder.received.count == 1)
  }

  @Test func removalGoesByNameAndSenderAndAReleasedObserverIsGone() {
    let (observers, sender) = (DirectObservers(), NSObject())
    do {
      let observer = NSObject()
      observers.add(observer, of: cartChanged, from: sender)
      observers.add(observer, of: syncStarted)
      observers.remove(observer, of: syncStarted, from: sender)
      #expect(observers.names(since: 0) == [cartChanged, syncStarted])
      observers.remove(observer, of: nil, from: sender)
      withExtendedLifetime(observer) { #expect(observers.names(since: 0) == [syncStarted]) }
    }
    #expect(observers.names(since: 0).isEmpty)
  }

  @MainActor @Test(arguments: [false, true])
  func oneOnTheMainQueueHearsAPostFromTheMainActorAtOnce(onRealCenter: Bool) {
    let (center, heard) = (MockNotificationCenter(), Locked(0))
    let queueBefore = OperationQueue.current
    observe(center, queue: .main) { _ in MainActor.assumeIsolated { heard.withLock { $0 += 1 } } }
    let poster: any NotificationPoster = onRealCenter ? center.notificationCenter : center
    poster.post(name: cartChanged)
    #expect(heard.value == 1)
    #expect(OperationQueue.current === queueBefore)
  }

  @Test func oneOnTheMainQueueHearsAPostFromAnotherThreadThere() async {
    let (center, wasOnMain) = (MockNotificationCenter(), Locked(false))
    observe(center, queue: .main) { _ in wasOnMain.replace(with: MainThread.isCurrent) }
    await withCheckedContinuation { done in
      Thread.detachNewThread {
        center.notificationCenter.post(name: cartChanged)
        done.resume()
      }
    }
    #expect(wasOnMain.value)
  }
}
