import Foundation
import TestSupport
import Testing
import Understudy

/// A test that forgets to move its timeline must not hang. The limit of real time is the subject.
@Suite struct UnattendedTimelineTests {
  private static let limits = Timeline.Limits(stuck: .milliseconds(10))
  private let headline =
    "A task has waited 0.01 s of real time, and nothing has moved the timeline."

  @Test func aTestThatSleepsOnItsOwnTimelineFailsEvenIfItIgnoresTheError() async {
    let line = #line + 2
    let found = await failures {
      let timeline = Timeline(limits: Self.limits)
      try? await timeline.clock.sleep(for: .seconds(5))
      #expect(timeline.elapsed == .zero)
      await timeline.settle()
    }
    found.expectOne(
      """
      \(headline)

      Pending:
        5 s  clock     sleep of 5 s ends (UnattendedTimelineTests.swift:\(line + 1))

      Await the work inside timeline.run { … }, or start it in a Task and advance far enough.
      If the test waits for something real, raise timeline.limits.stuck.
      """, line: line)
  }

  @Test func anotherTaskIsNotWokenInSilence() async {
    let found = await failures {
      let timeline = Timeline()
      let task = Task { try await timeline.clock.sleep(for: .seconds(5)) }
      await timeline.advance(by: .seconds(4))
      timeline.limits = Self.limits
      let error: (any Error)? =
        if case .failure(let error) = await task.result { error } else { nil }
      #expect(error?.localizedDescription.hasPrefix(headline + "\nIt stands at 4 s.") == true)
    }
    #expect(found.headlines == [headline])
  }

  @Test(arguments: [(10, true), (60_000, false)])
  func aLongRealTimeoutGetsAHint(stuck: Int, isLong: Bool) async throws {
    let capture = FailureCapture()
    var request = URLRequest(url: try #require(URL(string: "https://example.com/held")))
    request.timeoutInterval = 0.02
    await FailureCapture.$current.withValue(capture) { [request] in
      let network = MockNetwork()
      network.limits.stuck = .milliseconds(stuck)
      _ = network.stub("/held").hold()
      _ = try? await network.session.data(for: request)
    }
    let hint = """
      GET https://example.com/held timed out after 0.02 s of real time.

      If its stub is held or streams live, call release() or finish(). To test a timeout without \
      waiting for it, make the network with timeline: timeline.
      """
    #expect(capture.hints.map(\.message) == (isLong ? [hint] : []) && capture.failures.isEmpty)
  }

  @Test func eachLaterWaitIsGivenUpTooAndTheTestFailsOnce() async {
    let found = await failures {
      let timeline = Timeline(limits: Self.limits)
      await Task { for _ in 0..<2 { try? await timeline.clock.sleep(for: .seconds(5)) } }.value
      for _ in 0..<2 { try? await timeline.clock.sleep(for: .seconds(5)) }
    }
    #expect(found.headlines == [headline])
  }

  @Test func aLaterFailureFromAnotherThreadIsNotDropped() async throws {
    let url = try #require(URL(string: "https://example.com"))
    let found = await failures {
      let timeline = Timeline(limits: Self.limits)
      let network = MockNetwork(timeline: timeline)
      await Task { try? await timeline.clock.sleep(for: .seconds(5)) }.value
      _ = try? await network.session.data(from: url)
    }
    #expect(found.headlines == [headline, "No stub matches GET https://example.com."])
  }

  @Test(arguments: [false, true])
  func aTimelineFromAHelperTaskIsWatchedToo(isChild: Bool) async {
    let found = await failures {
      let make: @Sendable () async -> Timeline? = { Timeline(limits: Self.limits) }
      let timeline =
        isChild
        ? await withTaskGroup(of: Timeline?.self) { group in
          group.addTask(operation: make)
          return await group.next() ?? nil
        } : await Task(operation: make).value
      await Task { try? await timeline?.clock.sleep(for: .seconds(5)) }.value
    }
    #expect(found.headlines == [headline])
  }

  @Test func whatAFinishedTestLeftAsleepStaysAsleep() async {
    let found = await failures {
      // The child stands for the test's own task, which Swift Testing binds its state in too.
      let made = await withTaskGroup(of: (Timeline, Task<Void, any Error>)?.self) { group in
        group.addTask {
          var timeline: Timeline?
          withKnownIssue(isIntermittent: true) { timeline = Timeline() }
          return timeline.map { timeline in
            (timeline, Task { try await timeline.clock.sleep(for: .seconds(5)) })
          }
        }
        return await group.next() ?? nil
      }
      guard let (timeline, leftover) = made else { return }
      await timeline.settle()
      timeline.limits = Self.limits
      // Five times the limit passes at rest.
      _ = await timeline.runtime.watch(
        UnderstudyCore.Wait<Void>(), for: .answer(within: .milliseconds(50))
      ).outcome()
      #expect(timeline.pendingCount == 1)
      leftover.cancel()
    }
    #expect(found.isEmpty)
  }

  @Test func aDelayedRequestFailsWithTheReason() async throws {
    let url = try #require(URL(string: "https://example.com"))
    var thrown: (any Error)?
    let found = await failures {
      let network = MockNetwork(timeline: Timeline(limits: Self.limits))
      network.stub("example.com").delay(.seconds(1))
      do { _ = try await network.session.data(from: url) } catch { thrown = error }
    }
    #expect(thrown?.localizedDescription.hasPrefix(headline) == true)
    #expect(found.headlines == [headline])
  }

  enum Wait: CaseIterable { case fix, updates, prompt, fullAccuracy, lookup }

  @Test(arguments: Wait.allCases)
  func everyKindOfWaitIsGivenUp(_ wait: Wait) async {
    var thrown: (any Error)?
    let found = await failures {
      do { try await perform(wait, on: Timeline(limits: Self.limits)) } catch { thrown = error }
    }
    #expect(found.headlines == [headline])
    #expect(thrown?.localizedDescription.hasPrefix(headline) == true)
  }

  @Test func aWaitThatAnotherThreadRenewsIsStillTheTestsOwn() async {
    let found = await failures {
      let timeline = Timeline()
      let fetcher = MockLocationFetcher(authorization: .notDetermined, timeline: timeline)
      fetcher.hasUsageDescriptions = false
      Task {
        await timeline.settle()
        // This changes what the test's task waits for.
        fetcher.enterBackground()
        timeline.limits = Self.limits
      }
      _ = try? await fetcher.requestAuthorization()
    }
    #expect(found.headlines == [headline])
  }

  @Test func aWaitOnAMockWithNoTimelineIsGivenUpToo() async {
    let site = CallSite(#fileID, #filePath, #line)
    let found = await failures {
      let context = MockContext("mock", kind: .location, timeline: nil, at: site)
      context.limits = Self.limits
      await withCheckedContinuation { done in
        context.scheduleAwaited(after: .never, label: "a prompt") { _ in
          done.resume()
        } _: {
        }
      }
    }
    found.expectOne(
      """
      A task has waited 0.01 s of real time, and nothing has answered.

      Pending: a prompt

      Give the answer before awaiting it, or start the work in a Task and answer then.
      """, line: Int(site.line))
  }

  private func perform(_ wait: Wait, on timeline: Timeline) async throws {
    let fetcher = MockLocationFetcher(
      authorization: wait == .prompt ? .notDetermined : .authorizedWhenInUse, timeline: timeline)
    fetcher.promptAnswer = .noAnswerYet
    fetcher.move(to: Coordinate(latitude: 1, longitude: 2))
    fetcher.delayFirstFix(by: .seconds(1))
    switch wait {
    case .fix: _ = try await fetcher.currentLocation()
    case .updates: for try await _ in fetcher.locationUpdates() {}
    case .prompt: try await fetcher.requestAuthorization()
    case .fullAccuracy:
      fetcher.accuracyAuthorization = .reducedAccuracy
      try await fetcher.requestTemporaryFullAccuracyAuthorization(withPurposeKey: "route")
    case .lookup:
      let geocoder = MockGeocoder(timeline: timeline)
      geocoder.stub("Rome").delay(.seconds(1))
      _ = try await geocoder.placemarks(for: "Rome")
    }
  }
}
