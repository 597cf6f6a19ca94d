import Foundation
import UnderstudySimulation

/// Two tasks use all four kinds, with delays, jitter and UUIDs. Returns all that they saw, in order.
package func useAllFourKinds(on timeline: Timeline) async throws -> String {
  let (network, center) = (MockNetwork(), MockNotificationCenter())
  let (fetcher, geocoder) = (MockLocationFetcher(), MockGeocoder())
  let home = Coordinate(latitude: 1, longitude: 2)
  network.stub("/slow/*").text("slow").delay(.milliseconds(10) ... .milliseconds(20))
  network.stub("/next").text("a").then().text("b")
  network.stub("/computed").respond { _, _ in MockResponse().text("computed") }
  fetcher.move(to: home)
  geocoder.stub(at: home, Placemark(coordinate: home))
  let recorder = NotificationRecorder(.init("done"), on: center)

  try await withThrowingTaskGroup(of: Void.self) { group in
    for name in ["first", "second"] {
      group.addTask {
        let fix = try await fetcher.currentLocation()
        timeline.note("\(name) found \(try await geocoder.placemarks(at: fix.coordinate).count)")
        for path in ["next", "computed", "slow/\(UUID())"] {
          guard let url = URL(string: "https://example.com/\(path)") else { return }
          let (data, _) = try await URLSession.shared.data(from: url)
          timeline.note("\(name) got \(String(decoding: data, as: UTF8.self))")
        }
        try await Task.sleep(for: .milliseconds(Int.random(in: 1...3)))
        await MainActor.run {
          _ = Timer.scheduledTimer(withTimeInterval: 1, repeats: false) { _ in
            center.post(name: .init("done"), object: nil, userInfo: ["by": name])
          }
        }
      }
    }
    try await group.waitForAll()
  }
  for _ in 0..<2 { try await recorder.nextPost() }
  return timeline.transcript.description
}
