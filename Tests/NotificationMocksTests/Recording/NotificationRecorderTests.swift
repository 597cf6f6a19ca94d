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

  @Test func theFilterRunsOnThePostingThread() async throws {
    let center = MockNotificationCenter()
    let recorder = NotificationRecorder(itemCount, on: center) { _ in
      Thread.current.threadDictionary["isPoster"] != nil
    }
    Thread.detachNewThread {
      Thread.current.threadDictionary["isPoster"] = true
      center.post(itemCount, 1)
    }
    #expect(try await recorder.nextPost(within: .seconds(60)) == 1)
  }

  @MainActor @Test func nextReturnsEarlierMatchesThenWaits() async throws {
    let timeline = Timeline()
    let center = MockNotificationCenter(timeline: timeline)
    let recorder = NotificationRecorder(cartChanged, on: center)
    center.post(itemCount, 1)
    center.post(itemCount, 2, after: .seconds(60))
    #expect(itemCount.payload(of: try await recorder.nextPost()) == 1)
    #expect(try await timeline.run { itemCount.payload(of: try await recorder.nextPost()) } == 2)
    #expect(timeline.elapsed == .seconds(60))
  }

  @Test func eachWaiterGetsAMatchOfItsOwn() async throws {
    let center = MockNotificationCenter()
    let recorder = NotificationRecorder(itemCount, on: center)
    async let first = recorder.nextPost(within: .seconds(60))
    async let second = recorder.nextPost(within: .seconds(60))
    await Timeline().settle()
    center.post(itemCount, 1)
    center.post(itemCount, 2)
    #expect(try await Set([first, second]) == [1, 2])
  }

  @Test func aCancelledWaitEndsWithoutAFailure() async throws {
    let recorder = NotificationRecorder(itemCount, on: MockNotificationCenter())
    let task = Task { try await recorder.nextPost() }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
  }

  @Test func nextFailsWhenNothingComes() async throws {
    let found = try await failures {
      let center = MockNotificationCenter()
      let recorder = NotificationRecorder(itemCount, on: center) { $0 > 1 }
      center.post(itemCount, 1)
      center.post(itemCount, 2)
      try await recorder.nextPost()
      try await recorder.nextPost(within: .milliseconds(1))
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

  @Test func nextPointsToATimelineThatNobodyMoves() async throws {
    let found = try await failures {
      let center = MockNotificationCenter(timeline: Timeline(limits: .init(stuck: .zero)))
      center.post(itemCount, 1, after: .seconds(1))
      try await NotificationRecorder(itemCount, on: center).nextPost()
    }
    let line = #line - 2
    found.expectOne(
      """
      Expected "cart.changed" to be posted, but none came in 0 s of real time.

      Nothing was posted on this center since the recorder was made.

      Events are pending on the timeline. Advance it, or call nextPost() inside timeline.run.
      """, line: line)
  }

  @Test func nextFailsAtOnceOnAStoppedRecorder() async throws {
    let found = try await failures {
      let recorder = NotificationRecorder(itemCount, on: MockNotificationCenter())
      recorder.stop()
      try await recorder.nextPost()
    }
    let line = #line - 2
    found.expectOne(
      """
      Expected "cart.changed" to be posted, but the recorder was stopped.

      Nothing was posted on this center since the recorder was made.

      Call nextPost() before stop().
      """, line: line)
  }

  @Test func stoppingEndsAWaitThatHasBegun() async throws {
    let found = try await failures {
      let recorder = NotificationRecorder(itemCount, on: MockNotificationCenter())
      async let match = recorder.nextPost(within: .seconds(60))
      await Timeline().settle()
      recorder.stop()
      _ = try await match
    }
    #expect(
      found.headlines == [#"Expected "cart.changed" to be posted, but the recorder was stopped."#])
  }

  @Test func aNegativeTimeoutFails() async throws {
    let found = try await failures {
      try await NotificationRecorder(itemCount, on: NotificationCenter())
        .nextPost(within: .seconds(-1))
    }
    let line = #line - 2
    found.expectOne("The time to wait is negative: -1 s. Pass zero or more.", line: line)
  }

  @Test func aFilterRunsInItsTestOnAnyThread() async throws {
    let (center, test) = (MockNotificationCenter(), Locked<Test.ID?>(nil))
    let recorder = NotificationRecorder(itemCount, on: center) { _ in
      test.replace(with: Test.current?.id)
      return true
    }
    Thread.detachNewThread { center.post(itemCount, 1) }
    try await recorder.nextPost()
    #expect(test.value == Test.current?.id)
  }

  @Test func aCenterWithNoTimelineHasLimits() async throws {
    let found = try await failures {
      let center = MockNotificationCenter()
      center.limits.stuck = .milliseconds(2)
      try await NotificationRecorder(itemCount, on: center).nextPost()
    }
    #expect(
      found.headlines == [
        #"Expected "cart.changed" to be posted, but none came in 0.002 s of real time."#
      ])
  }
}
