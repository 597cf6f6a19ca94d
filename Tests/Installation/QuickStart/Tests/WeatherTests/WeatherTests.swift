import Foundation
import Testing
import UnderstudySimulation

// The app's code, with nothing injected: after a failure, wait 2 s and try once more.
func forecast() async throws -> String {
  let url = URL(string: "https://api.example.com/weather")!
  if let (data, _) = try? await URLSession.shared.data(from: url) {
    return String(decoding: data, as: UTF8.self)
  }
  try await Task.sleep(for: .seconds(2))
  return try await String(decoding: URLSession.shared.data(from: url).0, as: UTF8.self)
}

@Test func retriesAfterATimeout() async throws {
  try await Simulation.run { timeline in
    MockNetwork().stub("/weather").neverRespond().then().text("sunny")

    let text = try await forecast()

    #expect(text == "sunny")
    #expect(timeline.elapsed == .seconds(62))  // A timeout of 60 s and the wait, in no real time.
  }
}
