import Foundation
import UnderstudySimulation

let networkBenchmarks: [Benchmark] = [
  Benchmark("network.request.injected", run: measureRequests),
  Benchmark("network.request.simulated", run: measureSimulatedRequests),
  Benchmark("network.upload.injected") { try await measureUpload(isSimulated: false) },
  Benchmark("network.upload.simulated") { try await measureUpload(isSimulated: true) },
  Benchmark("network.test", run: measureWholeTests),
  Benchmark("network.threads", run: measureThreads),
  Benchmark("network.parallel", run: measureParallelNetworks),
  Benchmark("network.socket", run: measureSocketMessages),
  Benchmark("network.body", run: measureLargeBody),
  Benchmark("network.har.entries") { try await measureHAR(entries: 10_000, bodyBytes: 4_000) },
  Benchmark("network.har.tiny") { try await measureHAR(entries: 30_000, bodyBytes: 20) },
  Benchmark("network.har.bodies") { try await measureHAR(entries: 10, bodyBytes: 8_000_000) },
  Benchmark("network.har.zeros", run: measureRefusalOfZeros),
]

private let address = URL(string: "https://api.example.com/users/42?page=1")!
private let payload = Data(#"{"id":42,"name":"Ada"}"#.utf8)

/// Answers at once, with the same response as the stub.
private final class BareProtocol: URLProtocol {
  override class func canInit(with request: URLRequest) -> Bool { true }
  override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }
  override func stopLoading() {}

  override func startLoading() {
    let headers = ["Content-Type": "application/json", "Content-Length": "\(payload.count)"]
    let response = HTTPURLResponse(
      url: request.url!, statusCode: 200, httpVersion: "HTTP/1.1", headerFields: headers)!
    client?.urlProtocol(self, didReceive: response, cacheStoragePolicy: .notAllowed)
    client?.urlProtocol(self, didLoad: payload)
    client?.urlProtocolDidFinishLoading(self)
  }
}

private func bareSession() -> URLSession {
  let configuration = URLSessionConfiguration.ephemeral
  configuration.protocolClasses = [BareProtocol.self]
  configuration.urlCache = nil
  return URLSession(configuration: configuration)
}

private func measureRequests() async throws {
  func microseconds(_ session: URLSession, withHandler: Bool = false) async throws -> Double {
    let count = 200
    let time = try await seconds {
      for _ in 0..<count {
        let body = try await withHandler ? load(with: session) : session.data(from: address).0
        try require(body == payload, "The body is wrong.")
      }
    }
    return time / Double(count) * 1e6
  }
  func load(with session: URLSession) async -> Data? {
    await withCheckedContinuation { done in
      session.dataTask(with: address) { data, _, _ in done.resume(returning: data) }.resume()
    }
  }
  func mock(stubs: Int) -> URLSession {
    let network = MockNetwork()
    network.stub(.get, address).data(payload, contentType: "application/json")
    for index in 1..<stubs {
      let paths = ["/users/\(index + 42)", "/users/42?page=\(index + 1)", "/v\(index)/:id"]
      network.stub(.get, "https://api.example.com" + paths[index % 3])
    }
    return network.session
  }
  let sessions = [bareSession(), mock(stubs: 1), mock(stubs: 10_000)]
  let times = try await best(
    of: 40, { try await microseconds(sessions[0]) }, { try await microseconds(sessions[1]) },
    { try await microseconds(sessions[2]) },
    { try await microseconds(sessions[0], withHandler: true) },
    { try await microseconds(sessions[1], withHandler: true) })
  for (what, time) in [("a stubbed request", times[1]), ("with 10,000 stubs", times[2])] {
    report(what, time, "µs", beside: "a bare URLProtocol", times[0], target: .atMost(2))
  }
  report(
    "with a completion handler", times[4], "µs", beside: "a bare URLProtocol", times[3],
    target: .atMost(2))
}

private func measureSimulatedRequests() async throws {
  let count = 200
  @Sendable func load(from session: URLSession) async throws {
    for _ in 0..<count {
      try require(try await session.data(from: address).0 == payload, "The body is wrong.")
    }
  }
  @Sendable func mock(on timeline: Timeline) -> MockNetwork {
    let network = MockNetwork(timeline: timeline)
    network.stub(.get, address).data(payload, contentType: "application/json")
    return network
  }
  let bare = bareSession()
  let times = try await best(
    of: 20, { try await seconds { try await load(from: bare) } },
    { try await seconds { try await load(from: mock(on: Timeline()).session) } },
    {
      try await seconds {
        try await Simulation.run { timeline in
          _ = mock(on: timeline)
          try await load(from: .shared)
        }
      }
    }
  ).map { $0 / Double(count) * 1e6 }
  for (what, time) in [("a request on a timeline", times[1]), ("in a simulation", times[2])] {
    report(what, time, "µs", beside: "a bare URLProtocol", times[0])
  }
}

/// The test holds the body, and Foundation on Linux a copy. The mock must add none.
private func measureUpload(isSimulated: Bool) async throws {
  let (before, size) = (peakMegabytes, 200_000_000)
  let upload: @Sendable (Timeline) async throws -> Void = { timeline in
    let (network, body) = (MockNetwork(timeline: timeline), Data(repeating: 7, count: size))
    network.stub(.post, address).simulate(.wifi)
    var request = URLRequest(url: address)
    request.httpMethod = "POST"
    _ = try await network.session.upload(for: request, from: body)
    try require(network.requests.first?.httpBody == body, "The body is wrong.")
  }
  if isSimulated {
    try await Simulation.run(upload)
  } else {
    let timeline = Timeline()
    try await timeline.run { try await upload(timeline) }
  }
  report(
    "peak memory of an upload", peakMegabytes - before, "MB", beside: "its size",
    Double(size) / 1e6,
    target: .atMost(2.2))
}

private func measureWholeTests() async throws {
  func microseconds(_ makeSession: () -> URLSession) async throws -> Double {
    let count = 100
    let time = try await seconds {
      for _ in 0..<count {
        try require(try await makeSession().data(from: address).0 == payload, "The body is wrong.")
      }
    }
    return time / Double(count) * 1e6
  }
  func mock() -> URLSession {
    let network = MockNetwork()
    network.stub(.get, address).data(payload, contentType: "application/json")
    return network.session
  }
  let times = try await best(
    of: 40, { try await microseconds(mock) }, { try await microseconds(bareSession) })
  report(
    "a network, a stub and a request", times[0], "µs", beside: "a new bare session and a request",
    times[1], target: .atMost(1.5))
}

#if os(Linux)
  private func measureThreads() async throws {
    func threads() throws -> Int {
      try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count
    }
    let before = try threads()
    try await withThrowingTaskGroup(of: Void.self) { group in
      for _ in 0..<200 {
        group.addTask {
          let network = MockNetwork()
          network.stub(.get, address).respond { _, _ in MockResponse().data(payload) }
          try require(try await network.session.data(from: address).0 == payload, "It is wrong.")
        }
      }
      try await group.waitForAll()
    }
    report("threads left by 200 networks with respond", Double(try threads() - before), "threads")
  }
#else
  private func measureThreads() async throws { say("  measured on Linux only") }
#endif

/// Counts itself out when the stub that captured it is released.
private final class Witness: Sendable {
  let group: DispatchGroup

  init(_ group: DispatchGroup) {
    self.group = group
    group.enter()
  }

  deinit { group.leave() }
}

private func measureParallelNetworks() async throws {
  let living = DispatchGroup()
  func isEveryNetworkFreed() -> Bool { living.wait(timeout: .now() + 10) == .success }
  func megabytesAtRest() async throws -> Double {
    try require(isEveryNetworkFreed(), "A network was not freed.")
    // Dispatch's threads keep caches until they end, which is after 5 s without work.
    try await Task.sleep(for: .seconds(6))
    return allocatedMegabytes
  }
  func round() async throws -> Int {
    try await withThrowingTaskGroup(of: Int.self) { group in
      for number in 0..<200 {
        group.addTask {
          let (network, own, witness) = (MockNetwork(), Data("\(number)".utf8), Witness(living))
          network.stub(.get, address).data(own)
          network.stub("/other").matching(.satisfying { _ in witness.group === living })
          var wrong = 0
          for _ in 0..<50 where try await network.session.data(from: address).0 != own {
            wrong += 1
          }
          return wrong + abs(network.requests.count - 50)
        }
      }
      return try await group.reduce(0, +)
    }
  }
  var wrong = 0
  for _ in 0..<5 { wrong += try await round() }
  let (before, rounds) = (try await megabytesAtRest(), 15)
  let time = try await seconds { for _ in 0..<rounds { wrong += try await round() } }
  try require(wrong == 0, "\(wrong) requests went to another network.")
  let after = try await megabytesAtRest()
  report("200 networks with 50 requests each, none crossed, all freed", time / Double(rounds), "s")
  report(
    "memory that stays allocated per network", (after - before) / Double(rounds) * 5,
    "kB")
}

private func measureLargeBody() async throws {
  func time(megabytes: Int, chunked: Bool) async throws -> Double {
    let (network, count) = (MockNetwork(), megabytes * 1_000_000)
    if chunked {
      network.stub(.get, address).chunks(
        Array(repeating: Data(repeating: 7, count: 10_000), count: count / 10_000))
    } else {
      network.stub(.get, address).data(Data(repeating: 7, count: count))
    }
    return try await 1e3
      * seconds {
        try require(
          try await network.session.data(from: address).0.count == count, "The body is cut.")
      }
  }
  for chunked in [false, true] {
    // Both sizes are too large for the allocator to reuse pages, which would favour the smaller.
    let times = try await best(
      of: 5, { try await time(megabytes: 100, chunked: chunked) },
      { try await time(megabytes: 50, chunked: chunked) })
    report(
      "a 100 MB body \(chunked ? "in 10 kB chunks" : "in one piece")", times[0], "ms",
      beside: "50 MB", times[1],
      target: .atMost(2.6))
  }
}
