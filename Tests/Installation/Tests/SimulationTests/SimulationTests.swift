import Foundation
import Testing
import UnderstudySimulation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

@Test func codeWithNoSeamsRunsInVirtualTime() async throws {
  let url = try #require(URL(string: "https://weather.invalid/today"))
  try await Simulation.run { timeline in
    MockNetwork().stub("weather.invalid/today").text("sunny")
    let start = Date()
    try await Task.sleep(for: .seconds(3600))
    let (data, _) = try await URLSession.shared.data(from: url)
    #expect(data == Data("sunny".utf8))
    #expect(Date().timeIntervalSince(start) == 3600 && timeline.elapsed == .seconds(3600))
  }
}
