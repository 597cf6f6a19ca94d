import Foundation
import LocationMocks
import TestSupport
import Testing

struct WaitLimitTests {
  /// Real time is the subject. The bound is a lower one, so a slow machine cannot break it.
  @Test func eachFixStartsTheLimitOver() async throws {
    let limit = Duration.milliseconds(100)
    _ = try await failures {
      let fetcher = MockLocationFetcher()
      fetcher.limits.stuck = limit
      let stream = fetcher.locationUpdates()
      let reader = Task {
        var count = 0
        do { for try await _ in stream { count += 1 } } catch { #expect(error is WaitTimeout) }
        return (count, ContinuousClock.now)
      }
      var moves: [ContinuousClock.Instant] = []
      for _ in 0..<30 {
        moves.append(.now)
        fetcher.move(to: home)
        try await Task.sleep(for: limit / 10)
      }
      let (count, end) = await reader.value
      // The very last fix may have crossed the giving up.
      #expect(count < 2 || end - moves[count - 2] >= limit)
    }
  }

  @Test func theLabelOfAWaitFollowsItsCause() {
    let caught = failures {
      let timeline = Timeline()
      let fetcher = MockLocationFetcher(authorization: .notDetermined, timeline: timeline)
      let stream = fetcher.locationUpdates()
      timeline.expectNothingScheduled()
      let steps = [
        { fetcher.hasUsageDescriptions = false },
        {
          (fetcher.hasUsageDescriptions, fetcher.promptAnswer) = (true, .noAnswerYet)
          fetcher.requestWhenInUseAuthorization()
        },
        { fetcher.answerPrompt(.allowWhileUsing) },
        { fetcher.handleRequestLocation = { home } },
        { fetcher.loseSignal() },
        { fetcher.enterBackground() },
      ]
      for step in steps {
        step()
        timeline.expectNothingScheduled()
      }
      withExtendedLifetime(stream) {}
    }
    let labels = caught.map { failure in
      failure.message.split(separator: "\n").compactMap { line in
        line.range(of: "a task awaits ").map { String(line[$0.upperBound...]) }
      }
    }
    #expect(
      labels == [
        ["authorization, which the app has not asked for"],
        ["a prompt that needs a usage description: set hasUsageDescriptions = true"],
        ["the answer to a prompt: call answerPrompt(_:)"],
        ["a fix, but the device has no position: call move(to:)"],
        ["updates, which handleRequestLocation does not answer: call move(to:)"],
        ["a fix, but there is no signal: call regainSignal()"],
        ["the fetcher, but the app is in the background: call enterForeground()"],
      ])
  }
}
