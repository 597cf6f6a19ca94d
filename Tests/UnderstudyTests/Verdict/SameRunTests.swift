import Foundation
import TestSupport
import Testing
import Understudy

@Suite struct SameRunTests {
  /// What each of four requests got, in the order in which they finished.
  private func sendTogether(
    on network: MockNetwork, _ request: @escaping @Sendable (Int) -> URLRequest
  )
    async -> [String]
  {
    await withTaskGroup(of: String.self) { group in
      for index in 0..<4 {
        group.addTask {
          let data = try? await network.session.data(for: request(index)).0
          return "\(index)=\(String(decoding: data ?? Data(), as: UTF8.self))"
        }
      }
      return await group.reduce(into: []) { $0.append($1) }
    }
  }

  @Test(arguments: [0, 42], [true, false])
  func requestsToOneURLHaveOneOrderPerSeed(seed: UInt64, hasStubEach: Bool) async {
    var orders: Set<[String]> = []
    for _ in 0..<10 {
      await Timeline.explore(seed: seed) { timeline in
        let network = MockNetwork(timeline: timeline)
        for index in 0..<4 {
          let stub = network.stub("/graphql").delay(.milliseconds(100) ... .seconds(2))
          if hasStubEach { stub.matching(.graphQL("Op\(index)")) }
        }
        let order = await sendTogether(on: network) { index in
          var request = URLRequest(url: URL(string: "https://shop.invalid/graphql")!)
          request.httpMethod = "POST"
          request.httpBody = try? JSONEncoder().encode([
            "operationName": "Op\(index)", "query": "query Op\(index){a}",
          ])
          return request
        }
        orders.insert(order)
      }
    }
    #expect(orders.count == 1)
  }

  @Test func aSequenceThatSeveralURLsShareAnswersThemInOrder() async throws {
    for _ in 0..<10 {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      network.stub("/item/*").text("a").then().text("b").then().text("c").then().text("d")
      let answers = try await timeline.run {
        await sendTogether(on: network) {
          URLRequest(url: URL(string: "https://shop.invalid/item/\($0)")!)
        }
      }
      #expect(answers.sorted() == ["0=a", "1=b", "2=c", "3=d"])
    }
  }

  @MainActor @Test func timersThatMeetKeepTheirStartOrder() {
    let timeline = Timeline()
    var log: [String] = []
    timeline.timerScheduler.schedule(every: .seconds(1)) { log.append("tick") }
    timeline.timerScheduler.schedule(every: .seconds(2)) { log.append("report") }
    timeline.advance(by: .seconds(4))
    #expect(log == ["tick", "tick", "report", "tick", "tick", "report"])
  }

  /// The real date lies a whole number of milliseconds from the timeline's, as it does by chance.
  @MainActor @Test func aRealFireDateIsNotTakenForAVirtualOne() {
    let start = Date() - 600
    let timeline = Timeline(start: start)
    let timer = Timer(fire: start + 7200, interval: 0, repeats: false) { _ in }
    timeline.timerScheduler.add(timer, forMode: .default)
    timeline.advance(by: .seconds(6600))
    #expect(!timer.isValid)
  }
}
