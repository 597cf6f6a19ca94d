import Foundation
import TestSupport
import Testing
import UnderstudySimulation

@Suite struct SharedObjectTests {
  private let log = Log()
  private let name = Notification.Name("SharedObjectTests." + UUID().uuidString)

  @Test func noPostComesInOrGoesOutAndObserversEnd() async throws {
    let real = NotificationCenter.default
    let token = real.addObserver(forName: name, object: nil, queue: nil) { [log] _ in
      log.add("outside")
    }
    defer { real.removeObserver(token) }
    for run in ["first", "second"] {
      try await Simulation.run { [log, name] _ in
        _ = NotificationCenter.default.addObserver(forName: name, object: nil, queue: nil) { _ in
          log.add(run)
        }
        NotificationCenter.default.post(name: name, object: nil)
        RealWork.run { real.post(name: name, object: nil) }
      }
    }
    #expect(log.lines == ["first", "outside", "second", "outside"])
  }

  @Test(.simulated) func observersRunInTheirOrderUntilTheyAreRemoved() {
    let (center, sender) = (NotificationCenter.default, NSObject())
    let tokens = (0..<20).map { number in
      center.addObserver(
        forName: number % 3 == 0 ? nil : name, object: number % 2 == 0 ? sender : nil, queue: nil
      ) {
        [log] _ in log.add("\(number)")
      }
    }
    center.removeObserver(tokens[7])
    center.post(name: name, object: sender)
    #expect(log.lines == (0..<20).filter { $0 != 7 }.map(String.init))
    #expect(Simulation.timeline.transcript.entries.map(\.text) == ["\"\(name.rawValue)\" posted"])
  }

  @Test(.simulated) func theChecksWorkOnTheDefaultCenter() async throws {
    DispatchQueue.global().asyncAfter(deadline: .now() + 60) { [name] in
      NotificationCenter.default.post(name: name, object: nil)
    }
    try await NotificationRecorder(name, on: NotificationCenter.default).nextPost()
    #expect(Simulation.timeline.elapsed == .seconds(60))
  }

  @Test func theDefaultsStartEmptyAndAreNeverReal() async throws {
    let key = name.rawValue
    await Simulation.explore(runs: 3) { _ in
      for defaults in [UserDefaults.standard, try #require(UserDefaults(suiteName: key))] {
        #expect(defaults.object(forKey: key) == nil && defaults.dictionaryRepresentation().isEmpty)
        defaults.set(1.5, forKey: key)
        #expect(defaults.synchronize())
      }
      #expect(UserDefaults(suiteName: key)?.double(forKey: key) == 1.5)
      UserDefaults.standard.register(defaults: ["theme": "dark"])
    }
    #expect(
      UserDefaults.standard.object(forKey: key) == nil
        && UserDefaults(suiteName: key)?.object(forKey: key) == nil)
    #expect(UserDefaults.standard.string(forKey: "theme") == nil)
  }

  @Test(.simulated) func theDefaultsKeepEachType() throws {
    let (defaults, url) = (
      try #require(UserDefaults(suiteName: "suite")), URL(fileURLWithPath: "/a")
    )
    defaults.register(defaults: ["int": 1, "only": 2])
    defaults.set(7, forKey: "int")
    defaults.set(true, forKey: "bool")
    defaults.set(["a"], forKey: "list")
    defaults.set(url, forKey: "url")
    defaults.set(Date(), forKey: "date")
    #expect(defaults.integer(forKey: "int") == 7 && defaults.object(forKey: "int") as? Int == 7)
    #expect(defaults.bool(forKey: "bool") && defaults.stringArray(forKey: "list") == ["a"])
    #expect(
      defaults.url(forKey: "url")?.path == "/a"
        && defaults.object(forKey: "date") as? Date == Date())
    defaults.removePersistentDomain(forName: "suite")
    #expect(defaults.integer(forKey: "int") == 1 && defaults.integer(forKey: "only") == 2)
  }

  @Test func aValueThatIsNoPropertyListFails() async throws {
    let found = try await failuresOfSimulation { _ in
      UserDefaults.standard.set(Log(), forKey: "log")
    }
    #expect(
      found.headlines == [
        #"UserDefaults cannot store the Log for "log", and would trap. Store a property list, such as Data."#
      ])
  }

  // On Apple's systems a real `UserDefaults` reads its values inside Foundation, out of reach.
  #if REACHES_LIBRARIES
    @Test func defaultsFromBeforeUseTheSimulationsValues() async throws {
      let (real, key) = (UserDefaults.standard, name.rawValue)
      try await Simulation.run { _ in
        real.set(3, forKey: key)
        UserDefaults.standard.set("b", forKey: "a")
        #expect(UserDefaults.standard.integer(forKey: key) == 3 && real.string(forKey: "a") == "b")
      }
      #expect(real.object(forKey: key) == nil)
    }
  #endif

  @Test(.simulated, arguments: [false, true]) func theSharedCookiesAreThoseOfTheSessions(
    isShared: Bool
  ) async throws {
    let (network, url) = (MockNetwork(), try #require(URL(string: "https://example.com/")))
    let (session, jar) = (
      isShared ? URLSession.shared : URLSession(configuration: .default), HTTPCookieStorage.shared
    )
    #expect(jar.cookies?.isEmpty != false)
    network.stub("example.com").header("Set-Cookie", "session=1").then()
    for _ in 1...2 { _ = try await session.data(from: url) }
    #expect(jar.cookies?.map(\.name) == ["session"])
    jar.cookies?.forEach(jar.deleteCookie)
    _ = try await session.data(from: url)
    #expect(
      network.requests.map { $0.value(forHTTPHeaderField: "Cookie") } == [nil, "session=1", nil])
  }

  @Test func theCacheStartsEmpty() async throws {
    let url = try #require(URL(string: "https://example.com/"))
    await Simulation.explore(runs: 2) { _ in
      #expect(
        URLCache.shared.cachedResponse(for: URLRequest(url: url)) == nil
          && URLCache.shared.memoryCapacity != 123_456)
      URLCache.shared = URLCache(memoryCapacity: 123_456, diskCapacity: 0, diskPath: nil)
      let response = URLResponse(
        url: url, mimeType: nil, expectedContentLength: 0, textEncodingName: nil)
      URLCache.shared.storeCachedResponse(
        CachedURLResponse(response: response, data: Data()), for: URLRequest(url: url))
      #expect(URLCache.shared.cachedResponse(for: URLRequest(url: url)) != nil)
    }
  }
}
