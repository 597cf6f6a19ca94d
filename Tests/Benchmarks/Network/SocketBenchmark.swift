import Foundation
import UnderstudySimulation

/// Sends messages to a server that echoes them, on a timeline, and reads them on both sides.
func measureSocketMessages() async throws {
  func converse(count: Int) async throws -> (seconds: Double, megabytes: Double) {
    let before = allocatedMegabytes
    let network = MockNetwork(timeline: Timeline.simulated ?? Timeline())
    let chat = network.stubWebSocket("wss://example.com/chat").onMessage { $1.send($0) }
    let task = network.webSocketSession.webSocketTask(with: URL(string: "wss://example.com/chat")!)
    task.resume()
    let peer = try await chat.nextConnection()
    let time = try await seconds {
      for number in 0..<count { try await task.send(.string("\(number)")) }
      for number in 0..<count {
        guard case .string("\(number)") = try await task.receive(),
          try await peer.nextText() == "\(number)"
        else { throw WrongResult(description: "Message \(number) is wrong.") }
      }
    }
    defer { task.cancel() }
    return (time, allocatedMegabytes - before)
  }
  _ = try await converse(count: 100)
  let (small, large) = (try await converse(count: 10_000), try await converse(count: 100_000))
  report(
    "100,000 messages each way", large.seconds, "s", beside: "a tenth as many", small.seconds,
    target: .atMost(13))
  report(
    "their memory", large.megabytes, "MB", beside: "a tenth as many", small.megabytes,
    target: .atMost(13))
  let simulated = try await seconds {
    try await Simulation.run { _ in _ = try await converse(count: 10_000) }
  }
  report("10,000 in a simulation", simulated, "s", beside: "outside", small.seconds)
}
