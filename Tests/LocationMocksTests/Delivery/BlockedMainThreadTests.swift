#if canImport(XCTest)
  import Foundation
  import LocationMocks
  import TestSupport
  import XCTest

  /// An XCTest, because it runs alone and so may hold the main thread.
  final class BlockedMainThreadTests: XCTestCase {
    func testDrivingFromAnotherThreadFailsOnce() {
      let caught = failures {
        let fetcher = MockLocationFetcher(timeline: Timeline(limits: .init(busy: .milliseconds(5))))
        let spy = DelegateSpy(fetcher)
        fetcher.startUpdatingLocation()
        let done = DispatchSemaphore(value: 0)
        Thread.detachNewThread {
          for place in [home, work] { fetcher.move(to: place) }
          done.signal()
        }
        done.wait()
        fetcher.deliverCallbacks()
        XCTAssertEqual(spy.fixes, [home, work])
      }
      XCTAssertEqual(
        caught.map { $0.message.components(separatedBy: "\n\n").prefix(2) },
        [
          [
            "The fetcher must call back on the main thread, which stayed blocked for 0.005 s of real time.",
            "Drive the fetcher from the main thread, or do not block that thread.",
          ]
        ])
    }
  }
#endif
