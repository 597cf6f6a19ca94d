import Foundation
import TestSupport
import Testing

@Suite struct AwaitingTests {
  @Test func aTickerTicksOncePerSecond() async {
    let timeline = Timeline()
    let tick = MethodStub<Void, Void>()
    let ticker = Task {
      while true {
        try await timeline.clock.sleep(for: .seconds(1))
        tick()
      }
    }
    await timeline.advance(by: .seconds(1000))
    #expect(tick.calls.count == 1000)
    ticker.cancel()
    timeline.expectNothingScheduled()
  }
}
