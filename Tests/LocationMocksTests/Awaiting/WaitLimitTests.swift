import Foundation
import LocationMocks
import TestSupport
import Testing

struct WaitLimitTests {
  /// Real time is the subject.
  @Test func aStreamThatGetsFixesOutlastsTheLimit() async throws {
    let timeline = Timeline(limits: .init(stuck: .milliseconds(500)))
    let fetcher = MockLocationFetcher(timeline: timeline)
    let reader = Task { try await fetcher.locationUpdates().prefix(8).reduce(0) { n, _ in n + 1 } }
    await timeline.settle()
    for _ in 0..<8 {
      try await Task.sleep(for: .milliseconds(100))
      fetcher.move(to: home)
    }
    #expect(try await reader.value == 8)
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
