import Foundation
import Testing
import Understudy

// The app's code: after a failure, wait 2 s and try once more.
func forecast(from session: URLSession, clock: some Clock<Duration>) async throws -> String {
  let url = URL(string: "https://api.example.com/weather")!
  if let (data, _) = try? await session.data(from: url) {
    return String(decoding: data, as: UTF8.self)
  }
  try await clock.sleep(for: .seconds(2))
  return try await String(decoding: session.data(from: url).0, as: UTF8.self)
}

@Test func retriesAfterATimeout() async throws {
  let timeline = Timeline()
  let network = MockNetwork(timeline: timeline)
  network.stub(.get, "https://api.example.com/weather").neverRespond().then().text("sunny")

  let text = try await timeline.run {
    try await forecast(from: network.session, clock: timeline.clock)
  }

  #expect(text == "sunny")
  #expect(timeline.elapsed == .seconds(62))  // A timeout of 60 s and the wait, in no real time.
}
