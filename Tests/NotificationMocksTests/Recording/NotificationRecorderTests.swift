import Foundation
import NotificationMocks
import TestSupport
import Testing

struct NotificationRecorderTests {
  @Test(arguments: CenterKind.allCases) func filtersByNameSenderAndPayload(kind: CenterKind) {
    let (center, cart) = (kind.make(), Cart())
    let recorder = NotificationRecorder(itemCount, on: center, from: cart) { $0 > 1 }
    let untyped = NotificationRecorder(cartChanged, on: center) { $0.object == nil }
    center.post(itemCount, 1, from: cart)
    center.post(itemCount, 2, from: cart)
    center.post(itemCount, 3)
    center.post(name: syncStarted)
    recorder.stop()
    center.post(itemCount, 4, from: cart)
    #expect(recorder.received == [2])
    #expect(untyped.received.map(itemCount.payload) == [3])
  }

  @Test func worksOnAnObserverOfTheUsersOwn() {
    struct Wrapper: NotificationObserver {
      let real = NotificationCenter()

      func addObservation(
        of name: Notification.Name?, from sender: AnyObject?,
        fileID: StaticString, filePath: StaticString, line: UInt,
        handler: @escaping @Sendable (Notification) -> Void
      ) -> NotificationToken {
        real.addObservation(
          of: name, from: sender, fileID: fileID, filePath: filePath, line: line, handler: handler)
      }
    }
    let wrapper = Wrapper()
    let recorder = NotificationRecorder(itemCount, on: wrapper)
    wrapper.real.post(itemCount, 1)
    #expect(recorder.received == [1])
  }

  @Test func theFilterRunsOnThePostingThread() async {
    let center = MockNotificationCenter()
    let recorder = NotificationRecorder(itemCount, on: center) { _ in
      Thread.current.threadDictionary["isPoster"] != nil
    }
    Thread.detachNewThread {
      Thread.current.threadDictionary["isPoster"] = true
      center.post(itemCount, 1)
    }
    #expect(await recorder.next(timeout: .seconds(60)) == 1)
  }

  @MainActor @Test func nextReturnsEarlierMatchesThenWaits() async throws {
    let timeline = Timeline()
    let center = MockNotificationCenter(timeline: timeline)
    let recorder = NotificationRecorder(cartChanged, on: center)
    center.post(itemCount, 1)
    center.post(itemCount, 2, after: .seconds(60))
    #expect(await recorder.next().flatMap(itemCount.payload) == 1)
    #expect(try await timeline.run { await recorder.next().flatMap(itemCount.payload) } == 2)
    #expect(timeline.elapsed == .seconds(60))
  }

  @Test func eachWaiterGetsAMatchOfItsOwn() async {
    let center = MockNotificationCenter()
    let recorder = NotificationRecorder(itemCount, on: center)
    async let first = recorder.next(timeout: .seconds(60))
    async let second = recorder.next(timeout: .seconds(60))
    await Timeline().settle()
    center.post(itemCount, 1)
    center.post(itemCount, 2)
    #expect(await Set([first, second]) == [1, 2])
  }

  @Test func aCancelledWaitEndsWithoutAFailure() async {
    let recorder = NotificationRecorder(itemCount, on: MockNotificationCenter())
    let task = Task { await recorder.next() }
    task.cancel()
    #expect(await task.value == nil)
  }

  @Test func nextFailsWhenNothingComes() async {
    let found = await failures {
      let center = MockNotificationCenter()
      let recorder = NotificationRecorder(itemCount, on: center) { $0 > 1 }
      center.post(itemCount, 1)
      center.post(itemCount, 2)
      await recorder.next()
      await recorder.next(timeout: .milliseconds(1))
    }
    let line = #line - 2
    found.expectOne(
      """
      Expected "cart.changed" to be posted again, but none came in 0.001 s of real time.

      Posted on this center since the recorder was made:
        1. "cart.changed" ["payload": 1]   <- fails the filter
        2. "cart.changed" ["payload": 2]

      Check the filter, and make the recorder before the post.
      """, line: line)
  }

  @Test func nextPointsToATimelineThatNobodyMoves() async {
    let found = await failures {
      let center = MockNotificationCenter(timeline: Timeline(limits: .init(stuck: .zero)))
      center.post(itemCount, 1, after: .seconds(1))
      await NotificationRecorder(itemCount, on: center).next()
    }
    let line = #line - 2
    found.expectOne(
      """
      Expected "cart.changed" to be posted, but none came in 0 s of real time.

      Nothing was posted on this center since the recorder was made.

      Events are pending on the timeline. Advance it, or call next() inside timeline.run.
      """, line: line)
  }

  @Test func nextFailsAtOnceOnAStoppedRecorder() async {
    let found = await failures {
      let recorder = NotificationRecorder(itemCount, on: MockNotificationCenter())
      recorder.stop()
      await recorder.next()
    }
    let line = #line - 2
    found.expectOne(
      """
      Expected "cart.changed" to be posted, but the recorder was stopped.

      Nothing was posted on this center since the recorder was made.

      Call next() before stop().
      """, line: line)
  }

  @Test func stoppingEndsAWaitThatHasBegun() async {
    let found = await failures {
      let recorder = NotificationRecorder(itemCount, on: MockNotificationCenter())
      async let match = recorder.next(timeout: .seconds(60))
      await Timeline().settle()
      recorder.stop()
      #expect(await match == nil)
    }
    #expect(
      found.headlines == [#"Expected "cart.changed" to be posted, but the recorder was stopped."#])
  }

  @Test func aNegativeTimeoutFails() async {
    let found = await failures {
      await NotificationRecorder(itemCount, on: NotificationCenter()).next(timeout: .seconds(-1))
    }
    let line = #line - 2
    found.expectOne("The timeout is negative: -1 s. Pass zero or more.", line: line)
  }
}
