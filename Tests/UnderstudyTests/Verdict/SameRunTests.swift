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

  enum Shape: CaseIterable { case oneStub, stubEach, observed, oneObserved, longQuery }

  @Test(arguments: [0, 42], Shape.allCases)
  func requestsToOneURLHaveOneOrderPerSeed(seed: UInt64, shape: Shape) async {
    var orders: Set<[String]> = []
    for _ in 0..<10 {
      await Timeline.explore(seed: seed) { timeline in
        let network = MockNetwork(timeline: timeline)
        for index in 0..<4 {
          let stub = network.stub("/graphql").delay(.milliseconds(100) ... .seconds(2))
          if shape == .stubEach || shape == .oneObserved { stub.matching(.graphQL("Op\(index)")) }
          if shape == .observed || shape == .oneObserved && index == 0 { stub.onRequest { _ in } }
        }
        let order = await sendTogether(on: network) { index in
          var request = URLRequest(url: URL(string: "https://shop.invalid/graphql")!)
          request.httpMethod = "POST"
          request.httpBody = try? JSONEncoder().encode([
            "extensions": String(repeating: "a", count: shape == .longQuery ? 5000 : 0),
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

  #if os(Linux)
    @Test(arguments: [true, false])
    func requestsOfOneTaskKeepTheOrderInWhichItSentThem(isOneURL: Bool) async throws {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      network.stub("/upload/*").text("1").then().text("2").then().text("3")
      network.stub("/log")
      let answers = Locked<[String: String]>([:])
      try await timeline.run {
        for name in ["c", "a", "b"] {
          var request = URLRequest(
            url: URL(string: "https://shop.invalid/upload/\(isOneURL ? "x" : name)")!)
          (request.httpMethod, request.httpBody) = ("POST", Data(name.utf8))
          network.session.dataTask(with: request) { data, _, _ in
            answers.withLock { $0[name] = String(decoding: data ?? Data(), as: UTF8.self) }
          }.resume()
          network.session.dataTask(with: URL(string: "https://shop.invalid/log")!).resume()
          network.expectNoRequest(.delete)
        }
        await timeline.settle()
      }
      #expect(answers.value == ["c": "1", "a": "2", "b": "3"])
    }
  #endif

  @Test func closuresOfOrderedRequestsMayWaitForEachOther() async throws {
    let (timeline, both) = (Timeline(), DispatchGroup())
    let network = MockNetwork(timeline: timeline)
    for _ in 0..<4 { both.enter() }
    network.stub("/a").text("a").times(4).onRequest { _ in
      both.leave()
      both.wait()
    }
    let answers = try await timeline.run {
      await sendTogether(on: network) { _ in URLRequest(url: URL(string: "https://a.invalid/a")!) }
    }
    #expect(answers.sorted() == ["0=a", "1=a", "2=a", "3=a"])
  }

  @Test func aCheckOfTheRequestsDoesNotDecideARace() async throws {
    let timeline = Timeline()
    let network = MockNetwork(timeline: timeline)
    network.stub("/item/*").text("a").then().text("b")
    @Sendable func get(_ item: Int) async throws -> Data {
      try await network.session.data(from: URL(string: "https://shop.invalid/item/\(item)")!).0
    }
    let answers = try await timeline.run {
      async let second = get(2)
      // The request has been filed, and waits for the end of the step.
      while network.requests.isEmpty { await Task.yield() }
      return try await [get(1), second]
    }
    #expect(answers == [Data("a".utf8), Data("b".utf8)])
  }

  #if os(Linux)
    @Test func synchronousCallsInsideRunSeeARequestThatWaitsForItsStep() async throws {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      let stub = network.stub("/a").delay(.seconds(1)).times(2)
      func check() {
        let url = URL(string: "https://shop.invalid/a")!
        network.session.dataTask(with: url).resume()
        timeline.advance(by: .seconds(1))
        #expect(stub.useCount == 1 && timeline.pendingCount == 0)
        network.session.dataTask(with: url).resume()
        #expect(timeline.pendingCount > 0)
      }
      try await timeline.run { check() }
    }
  #endif

  @Test func anEndlessLoopOfOrderedRequestsFails() async throws {
    let found = try await failures {
      let timeline = Timeline(limits: .init(events: 5))
      let network = MockNetwork(timeline: timeline)
      network.stub("/a").text("a").then().text("b")
      try await timeline.run {
        while true { _ = try await network.session.data(from: URL(string: "https://a.invalid/a")!) }
      }
    }
    #expect(
      found.headlines == [
        "GET https://a.invalid/a was sent 6 times with no time between them, and they keep coming."
      ])
  }

  @Test func orderedRequestsWithTimeBetweenThemAreNoEndlessLoop() async throws {
    let timeline = Timeline(limits: .init(events: 5))
    let network = MockNetwork(timeline: timeline)
    network.stub("/a").times(9)
    try await timeline.run {
      for _ in 0..<9 {
        _ = try await network.session.data(from: URL(string: "https://a.invalid/a")!)
        await timeline.advance(by: .seconds(1))
      }
    }
    #expect(timeline.elapsed == .seconds(9))
  }

  @Test func anOrderedRequestDoesNotKeepItsTimelineAlive() async throws {
    weak var kept: Timeline?
    do {
      let timeline = Timeline()
      let network = MockNetwork(timeline: timeline)
      kept = timeline
      network.stub("/a").times(4)
      _ = try await timeline.run {
        await sendTogether(on: network) { _ in URLRequest(url: URL(string: "https://a.invalid/a")!)
        }
      }
    }
    await Timeline().settle()
    #expect(kept == nil)
  }

  @Test func theBodyOfARunMayRaiseTheLimitOnEvents() async throws {
    let timeline = Timeline(limits: .init(events: 5))
    try await timeline.run {
      timeline.limits.events = 50
      for _ in 0..<20 { try await timeline.clock.sleep(for: .seconds(1)) }
    }
    #expect(timeline.elapsed == .seconds(20))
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
    let timer = Timer(fire: start + 7199.999, interval: 0, repeats: false) { _ in }
    timeline.timerScheduler.add(timer, forMode: .default)
    timeline.advance(by: .seconds(6600))
    #expect(!timer.isValid)
  }

  @MainActor @Test func aFireDateInWholeSecondsFromTheStartIsVirtual() {
    let start = Date()
    let timeline = Timeline(start: start)
    timeline.advance(by: .seconds(30))
    let timer = Timer(fire: start + 60, interval: 0, repeats: false) { _ in }
    timeline.timerScheduler.add(timer, forMode: .default)
    timeline.advance(by: .seconds(30))
    #expect(!timer.isValid)
  }
}
