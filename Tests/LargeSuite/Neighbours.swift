import Foundation
import NetworkMocks
import TestSupport
import Testing

/// 2,000 ordinary tests of each sort that gets in a timeline's way. `.ci/large-suite` runs them.
@Suite struct Neighbours {
  private static let all = 0..<2000
  private static let microseconds =
    1000
    * (ProcessInfo.processInfo.environment["UNDERSTUDY_NEIGHBOUR_MS"].flatMap(UInt32.init) ?? 35)

  private static let server = Result {
    try LoopbackServer { _ in
      usleep(microseconds)
      return [.reply("200 OK")]
    }
  }

  /// Each worker sends its requests in turn, which keeps few sockets open.
  private actor Worker {
    private var last: Task<Int?, any Error>?

    func status(of url: URL) async throws -> Int? {
      last = Task { [last] in
        _ = await last?.result
        return try await (Neighbours.session.data(from: url).1 as? HTTPURLResponse)?.statusCode
      }
      return try await last?.value
    }
  }

  private static let session = URLSession(configuration: .ephemeral)
  private static let workers = (0..<4).map { _ in Worker() }

  @Test(arguments: all) func burnsCPU(_: Int) {
    let end = ContinuousClock.now + .microseconds(Self.microseconds)
    while ContinuousClock.now < end {}
    #expect(ContinuousClock.now >= end)
  }

  @MainActor @Test(arguments: all) func queuesOnTheMainActor(_: Int) {
    #expect(usleep(Self.microseconds) == 0)
  }

  @Test(arguments: all) func blocksThePool(_: Int) { #expect(usleep(Self.microseconds) == 0) }

  @Test(arguments: all) func waitsForARealServer(_ index: Int) async throws {
    let url = try #require(URL(string: try Self.server.get().base))
    #expect(try await Self.workers[index % 4].status(of: url) == 200)
  }
}
