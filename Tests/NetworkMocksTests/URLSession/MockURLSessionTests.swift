import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct MockURLSessionTests {
  let results = Locked<[String]>([])

  private func makeTask(in session: any SessionProtocol) -> any SessionTask {
    session.dataTask(with: url("/a")) { [results] data, response, error in
      let parts = [
        data.map { "\($0.count) bytes" }, response.map { _ in "response" },
        (error as? URLError).map { "\($0.code.rawValue)" },
      ]
      results.withLock { $0.append(parts.compactMap { $0 }.joined(separator: ", ")) }
    }
  }

  @Test func aTaskCompletesOnceAndOnlyAfterResume() {
    let session = MockURLSession(
      data: Data([1]), error: URLError(.timedOut), completes: .insideResume)
    let task = makeTask(in: session)
    #expect(session.requests == [request("/a")] && results.value == [])
    #expect(session.tasks.map(\.isResumed) == [false])

    task.resume()
    task.resume()
    task.cancel()

    #expect(results.value == ["1 bytes, -1001"])
  }

  @Test func byDefaultTheHandlerRunsOutsideResume() async throws {
    let (resumed, wasOutside) = (DispatchSemaphore(value: 0), Wait<Bool>())
    MockURLSession().dataTask(with: request("/a")) { _, _, _ in
      wasOutside.answer(resumed.wait(timeout: .now() + 30) == .success)
    }.resume()
    resumed.signal()
    #expect(try await wasOutside.awaited())
  }

  @Test func aDelayIsVirtualAndCancellingEndsIt() async {
    let timeline = Timeline()
    let session = MockURLSession(data: Data(), delay: .seconds(2), timeline: timeline)
    let tasks = [makeTask(in: session), makeTask(in: session)]
    for task in tasks { task.resume() }
    tasks[0].cancel()

    await timeline.advance(by: .seconds(1))
    #expect(results.value == ["-999"] && timeline.pendingCount == 1)
    await timeline.advance(by: .seconds(1))
    #expect(results.value == ["-999", "0 bytes"])
  }

  @Test func completingByHandNeedsARunningTask() {
    let line = #line + 4
    let found = failures {
      let session = MockURLSession(completes: .manually)
      let (task, cancelled) = (makeTask(in: session), makeTask(in: session))
      session.tasks[0].complete()
      task.resume()
      session.tasks[0].complete(data: Data([1, 2]))
      session.tasks[0].complete()
      cancelled.cancel()
      session.tasks[1].complete()
    }
    #expect(results.value == ["2 bytes", "-999"])
    #expect(found.map(\.line) == [line, line + 3])
    #expect(
      found.map(\.message) == [
        "The task for GET https://example.com/a cannot complete, because the code never called resume() on it.",
        "The task for GET https://example.com/a has already completed. Complete it once, in a session made with completes: .manually.",
      ])
  }

  @Test func aNegativeDelayIsRefused() {
    expectFailure("The delay is negative: -1 s. Pass zero or more.") { _ in
      _ = MockURLSession(delay: .seconds(-1))
    }
  }

  @Test func awaitingReadsAnyMixOfOutcomes() async throws {
    let response = URLResponse(
      url: url("/b"), mimeType: nil, expectedContentLength: 0, textEncodingName: nil)
    #expect(try await MockURLSession(data: Data([1])).data(from: url("/a")).0 == Data([1]))
    #expect(try await MockURLSession(response: response).data(from: url("/a")).1 === response)
    await #expect(throws: URLError(.badServerResponse)) {
      try await MockURLSession().data(from: url("/a"))
    }
    await #expect(throws: URLError(.timedOut)) {
      try await MockURLSession(data: Data([1]), error: URLError(.timedOut)).data(from: url("/a"))
    }
  }

  @Test func theLimitCanBeSetWithNoTimeline() async {
    let found = await failures {
      let session = MockURLSession(completes: .manually)
      session.limits.stuck = .milliseconds(1)
      _ = try? await session.data(from: url("/a"))
    }
    #expect(
      found.headlines == ["A task has waited 0.001 s of real time, and nothing has answered."])
  }

  @Test func cancellingTheAwaitCancelsTheTask() async {
    let session = MockURLSession(completes: .manually)
    let task = Task { try await session.data(from: url("/a")) }
    task.cancel()
    await #expect(throws: URLError(.cancelled)) { try await task.value }
    #expect(session.tasks.map(\.isCancelled) == [true])
  }
}
