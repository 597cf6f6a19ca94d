import Foundation
import NotificationMocks
import TestSupport
import Testing

struct LeakTests {
  private final class Badge: Sendable {
    static let line = #line + 4
    let token = Locked<NotificationToken?>(nil)

    init(_ center: MockNotificationCenter, leaks: Bool) {
      let token = center.observe(cartChanged) { [owner = leaks ? self : nil] _ in _ = owner }
      self.token.replace(with: token)
      center.post(name: syncStarted, object: self)
    }
  }

  private let message = """
    Expected every observer to be removed, but 1 is left.

      1. "cart.changed", added at LeakTests.swift:\(Badge.line)

    Cancel or release the token. If its owner is never released, capture self weakly in the handler.
    """

  @Test func anObjectThatWasReleasedPassesThoughItPosted() {
    let found = failures {
      let center = MockNotificationCenter()
      let recorder = NotificationRecorder(cartChanged, on: center)
      _ = Badge(center, leaks: false)
      center.expectNoObservers()
      recorder.stop()
    }
    #expect(found.isEmpty)
  }

  @Test func aLeakNamesTheLineThatAddedIt() {
    let found = failures {
      let center = MockNotificationCenter()
      _ = Badge(center, leaks: true)
      center.expectNoObservers()
    }
    found.expectOne(message, line: #line - 2)
  }

  @Test func theScopedCheckIgnoresEarlierObservers() {
    let found = failures {
      let center = MockNotificationCenter()
      _ = Badge(center, leaks: true)
      center.expectObserversRemoved { _ = Badge(center, leaks: false) }
      center.expectObserversRemoved { _ = Badge(center, leaks: true) }
    }
    found.expectOne(message, line: #line - 2)
  }

  @Test func theScopedCheckAwaitsItsBody() async {
    let found = await failures {
      let center = MockNotificationCenter()
      await center.expectObserversRemoved { await Task { _ = Badge(center, leaks: true) }.value }
    }
    found.expectOne(message, line: #line - 2)
  }
}
