import Foundation
import NotificationMocks
import TestSupport
import Testing

struct LaterPostTests {
  private let timeline = Timeline()

  @Test func postsArriveInVirtualTimeAndARangeTakesItsLowerBound() {
    let center = MockNotificationCenter(timeline: timeline)
    center.post(itemCount, 3, after: .seconds(2) ... .seconds(9))
    center.post(name: syncStarted, after: .seconds(1))
    center.post(itemCount, 4, after: .seconds(1)).cancel()
    #expect(center.posted.isEmpty)

    timeline.runUntilIdle()
    #expect(center.posted(itemCount) == [3])
    #expect(
      timeline.transcript.description == """
        1 s  notification  "sync.started" posted
        2 s  notification  "cart.changed" posted
        """)
  }

  @Test func explorationDrawsFromTheRange() async {
    let range = Duration.seconds(2) ... .seconds(9)
    var times: Set<Duration> = []
    await Timeline.explore(runs: 20) { timeline in
      MockNotificationCenter(timeline: timeline).post(itemCount, 3, after: range)
      await timeline.runUntilIdle()
      times.formUnion(timeline.transcript.entries.map(\.time))
    }
    #expect(times.count > 5 && times.allSatisfy(range.contains))
  }

  @Test func aPostAskedForOnMainHappensThere() async {
    let center = MockNotificationCenter(timeline: timeline)
    let onMain = NotificationRecorder(itemCount, on: center) { _ in MainThread.isCurrent }
    await MainActor.run { _ = center.post(itemCount, 1, after: .seconds(1)) }
    center.post(itemCount, 2, after: .seconds(2))
    await timeline.runUntilIdle()
    #expect(onMain.received == [1])
  }

  @Test func withoutATimelineTheDelayIsReal() async throws {
    let center = MockNotificationCenter()
    let recorder = NotificationRecorder(itemCount, on: center)
    let start = ContinuousClock.now
    center.post(itemCount, 1, after: .milliseconds(5))
    #expect(try await recorder.nextPost(within: .seconds(60)) == 1)
    #expect(ContinuousClock.now - start >= .milliseconds(5))
  }

  @Test func aNegativeDelayFailsAndPostsNothing() {
    let line = #line + 3
    let found = failures {
      let center = MockNotificationCenter(timeline: timeline)
      center.post(itemCount, 1, after: .seconds(-1))
    }
    found.expectOne("The notification's delay is negative: -1 s. Pass zero or more.", line: line)
    #expect(timeline.pendingCount == 0)
  }
}
