import Foundation
import TestSupport
import Testing
import Understudy

private let unstubbed = URL(string: "https://shop.invalid/unstubbed")!

@Suite struct NoFailureLostTests {
  let network = MockNetwork()

  @Test func aCauseIsReportedOnceInEachKnownIssue() async throws {
    let (network, url) = (MockNetwork(), try #require(URL(string: "mock://shop/unstubbed")))
    for _ in 1...3 {
      let count = Locked(0)
      await withKnownIssue {
        for _ in 1...2 { _ = try? await network.session.data(from: url) }
      } matching: { _ in
        count.withLock { $0 += 1 }
        return true
      }
      #expect(count.value == 1)
    }
  }

  enum Sending: CaseIterable { case plain, upload, stream }

  #if os(Linux)
    @Test(arguments: Sending.allCases)
    func aCheckFirstTakesInEveryRequestThatWasResumed(_ sending: Sending) {
      var request = URLRequest(url: unstubbed)
      request.httpMethod = "POST"
      for _ in 0..<20 {
        if sending == .stream { request.httpBodyStream = InputStream(data: Data([1])) }
        let found = failures {
          let network = MockNetwork()
          let task =
            sending == .upload
            ? network.session.uploadTask(with: request, from: Data([1])) { _, _, _ in }
            : network.session.dataTask(with: request) { _, _, _ in }
          task.resume()
          network.expectAllStubsUsed()
        }
        #expect(found.headlines == ["No stub matches POST \(unstubbed)."])
      }
    }

    @Test func aCheckInsideRunTakesInARequestThatWaitsForItsStep() async throws {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      let stub = network.stub("/unstubbed").times(1)
      try await timeline.run {
        network.session.dataTask(with: unstubbed).resume()
        network.expectAllStubsUsed()
        #expect(stub.useCount == 1)
      }
    }

    @Test func aKnownIssueSeesTheRequestOfAMockFromTheInitializer() async {
      await withKnownIssue { _ = try? await network.session.data(from: unstubbed) }
    }

    @Test func aKeptNetworkFailsTheTestThatSendsToIt() async {
      let earlier = TestRun()
      let kept = TestRun.$scoped.withValue(earlier) {
        MockNetwork(fileID: "App/Kept.swift", line: 4)
      }
      earlier.end(as: .test(named: "first()"))
      let found = await failures { _ = try? await kept.session.data(from: unstubbed) }
      #expect(
        found.headlines == [
          "The MockNetwork made at Kept.swift:4 has outlived its test, first().",
          "No stub matches GET \(unstubbed).",
        ])
    }
  #endif

  @Test func anExpectationInAMatcherLandsInItsTest() async {
    await withKnownIssue {
      let network = MockNetwork()
      network.stub("/unstubbed").matching(
        .satisfying {
          #expect($0.httpMethod == "PUT")
          return true
        })
      _ = try? await network.session.data(from: unstubbed)
    }
  }

  @MainActor @Test func oneCauseIsReportedOnceInEveryKind() async {
    let found = await failures {
      let (fetcher, geocoder, network) = (MockLocationFetcher(), MockGeocoder(), MockNetwork())
      for _ in 0..<2 {
        _ = try? await fetcher.currentLocation()
        _ = try? await geocoder.placemarks(for: "Rome")
        _ = try? await network.session.data(from: unstubbed)
      }
    }
    #expect(found.count == 3 && Set(found.headlines).count == 3)
  }

  @Test func aPostThatNeverComesInsideRunIsOneFailure() async throws {
    let found = try await failures {
      let timeline = Timeline(limits: .init(stuck: .milliseconds(100)))
      let recorder = NotificationRecorder(
        .init("a"), on: MockNotificationCenter(timeline: timeline))
      timeline.schedule(after: .seconds(1)) {}
      try await timeline.run { _ = try await recorder.nextPost() }
    }
    #expect(
      found.headlines == [#"Expected "a" to be posted, but none came in 0.1 s of real time."#])
  }

  @Test func aRealDelayBesideAMovingTimelineGetsAHint() async {
    let (capture, other) = (FailureCapture(), FailureCapture())
    let delay = { MockNotificationCenter(fileID: "App/Cart.swift", line: 7) }
    let neighbour = FailureCapture.$current.withValue(other) {
      delay().post(name: .init("a"), after: .seconds(3600))
    }
    await FailureCapture.$current.withValue(capture) {
      let timeline = Timeline()
      let center = delay()
      let posts = (1...20).map { center.post(name: .init("a"), after: .seconds(3600 * $0)) }
      for _ in 0..<2 { await timeline.advance(by: .seconds(3600)) }
      for post in posts { post.cancel() }
    }
    neighbour.cancel()
    capture.hints.expectOne(
      """
      The MockNotificationCenter made at Cart.swift:7 has no timeline, so its delay of 3600 s passes \
      in real time, and moving the timeline does not end it.

      Make the mock with timeline: timeline.
      """, line: 7)
    #expect(capture.failures.isEmpty && other.hints.isEmpty)
  }

  @Test func anExplorationPassesOnAWarningOnce() async {
    let capture = FailureCapture()
    await FailureCapture.$current.withValue(capture) {
      await Timeline.explore(runs: 3) { timeline in
        let post = MockNotificationCenter().post(name: .init("a"), after: .seconds(3600))
        await timeline.settle()
        post.cancel()
      }
    }
    #expect(capture.hints.count == 1 && capture.failures.isEmpty)
  }
}
