import Foundation
import Testing
import Understudy

@Suite struct VirtualTimeExampleTests {
  actor Countdown {
    private(set) var remaining: Int

    init(from start: Int) { remaining = start }

    func start(on clock: some Clock<Duration>) async throws {
      while remaining > 0 {
        try await clock.sleep(for: .seconds(1))
        remaining -= 1
      }
    }
  }

  let timeline = Timeline()

  @Test func steppingThroughAsyncCode() async {
    let timeline = Timeline()
    let countdown = Countdown(from: 3)
    Task { try await countdown.start(on: timeline.clock) }

    await timeline.advance(by: .seconds(2))
    #expect(await countdown.remaining == 1)
  }

  @Test func skippingTheWaiting() async throws {
    let countdown = Countdown(from: 60)
    try await timeline.run { try await countdown.start(on: timeline.clock) }
    #expect(timeline.elapsed == .seconds(60))
    timeline.expectNothingScheduled()
  }

  @Test func readingTheTranscript() {
    timeline.schedule(after: .milliseconds(1500), label: "app enters background") {}
    timeline.advance(by: .seconds(2))
    timeline.setDate(timeline.now + 3600)
    #expect(
      timeline.transcript.description == """
        1.5 s  event     app enters background
          2 s  clock     date moved by 3600 s
        """)
  }

  @Test func stubbingAMethod() {
    let login = MethodStub<String, Bool>(returning: false)
    login.answers { $0 == "ada" }
    #expect(login("ada"))
    login.expectCalled(with: "ada")
  }
}
