import Foundation
import TestSupport
import Testing

@testable import NetworkMocks
@testable import UnderstudyCore

extension Timeline {
  fileprivate var isHeld: Bool { (runtime as? ObservedRuntime)?.activeGoals.isHeld == true }
}

/// No task is resumed here: each test does what Apple's `resume()` would.
@Suite struct ResumedTaskTests {
  private let network = MockNetwork()

  private func task() throws -> URLSessionTask {
    network.session.dataTask(with: try #require(URL(string: "https://example.invalid/a")))
  }

  @Test func aTaskOfAnInjectedSessionKeepsItsRouteThroughRedirects() throws {
    let (task, protocols) = (try task(), network.session.configuration.protocolClasses ?? [])
    #expect(ResumedTasks.note(task, asking: protocols, in: nil))
    let routes = [ResumedTasks.route(of: task), ResumedTasks.route(of: task)]
    #expect(
      routes.allSatisfy { $0?.server === network.server }
        && routes.map { $0?.intake != nil } == [true, false])
  }

  @Test func aRouteHasTheSettingsOfItsSession() throws {
    let (task, configuration) = (try task(), network.configuration)
    (configuration.urlCache, configuration.requestCachePolicy) = (
      .inMemory(), .returnCacheDataDontLoad
    )
    let session = URLSession(configuration: configuration)
    #expect(ResumedTasks.note(task, asking: configuration.protocolClasses ?? [], in: session))
    let settings = try #require(ResumedTasks.route(of: task)?.settings)
    #expect(
      settings.cache.storage === configuration.urlCache
        && settings.cache.policy == .returnCacheDataDontLoad)
    #expect(settings.cookies?.storage === network.cookieStorage)
  }

  @Test func aSessionThatWaitsForConnectivityIsNotFailedOffline() {
    network.stub("*").neverRespond()
    network.goOffline()
    var route = Route(server: network.server)
    route.settings = SessionSettings(waitsForConnectivity: true)
    let loader = MockURLProtocol(request: request("/a"), cachedResponse: nil, client: nil)
    let connection = DirectConnection(loader, route: route) { $0() }
    defer { connection.stop() }
    Exchange(server: network.server, connection: connection).start()
    network.goOnline()
    network.expectRequest("/a")
  }

  @Test func aTaskThatNobodyInterceptsStaysReal() throws {
    let task = try task()
    #expect(
      ResumedTasks.note(task, asking: [InterceptingProtocol.self], in: nil)
        && ResumedTasks.isMocked(task) == false)
  }

  @Test func anInterceptionLeavesAloneATaskThatWasResumedOutsideIt() async throws {
    let (real, unseen) = (try task(), try task())
    #expect(ResumedTasks.note(real, asking: [InterceptingProtocol.self], in: nil))
    // Apple's session asks on a thread that belongs to no test.
    let answers = await network.interceptSharedSession {
      await Task.detached { [real, unseen].map(InterceptingProtocol.takes) }.value
    }
    #expect(answers == [false, true])
  }

  @Test func aSessionMadeInAnInterceptionIsRefusedOutsideIt() throws {
    let task = try task()
    #expect(ResumedTasks.note(task, asking: [MadeSessionProtocol.self], in: nil))
    #expect(MadeSessionProtocol.takes(task))
    let route = try #require(ResumedTasks.route(of: task))
    #expect(route.server == nil && route.absence == MadeSessionProtocol.refusal.absence)
  }

  @Test func onlyTheInterceptingTestsSessionIsTiedToTheMock() async {
    @Sendable func added() -> String? { Interception.protocolForNewSession.map { "\($0)" } }
    let inside = await network.interceptSharedSession {
      [added(), await Task.detached(operation: added).value]
    }
    #expect(inside == ["MadeSessionProtocol", "InterceptingProtocol"])
    #expect(added() == nil)
  }

  @Test func timeIsHeldFromResumingUntilTheProtocolHasStarted() throws {
    let timeline = Timeline()
    let (network, task) = (MockNetwork(timeline: timeline), try task())
    #expect(ResumedTasks.note(task, asking: [network.server.protocolClass], in: nil))
    withExtendedLifetime(ResumedTasks.route(of: task)) { #expect(timeline.isHeld) }
    #expect(!timeline.isHeld)
    withExtendedLifetime(network) {}
  }

  @Test func aTaskThatStopsBeforeItsProtocolStartsLetsTimeGoOn() async throws {
    let timeline = Timeline()
    let (network, task) = (MockNetwork(timeline: timeline), try task())
    #expect(ResumedTasks.note(task, asking: [network.server.protocolClass], in: nil))
    #expect(timeline.isHeld)
    ResumedTasks.endIntakeIfStopped(task)
    await timeline.advance(by: .seconds(1))
    #expect(timeline.elapsed == .seconds(1) && !timeline.isHeld && network.requests.isEmpty)
  }

  @Test func anInterceptedTaskIsStoppedIfItsSessionIsOutOfReach() async throws {
    let (reached, unreached) = (try task(), try task())
    let found = await failures {
      await network.interceptSharedSession {
        await Task.yield()
        #expect(ResumedTasks.note(reached, asking: [InterceptingProtocol.self], in: nil))
        #expect(!ResumedTasks.note(unreached, asking: [], in: nil))
      }
    }
    #expect(ResumedTasks.route(of: reached)?.server === network.server)
    #expect(
      found.headlines == [
        "GET https://example.invalid/a was not sent. Its session is out of reach: make it inside the test, with a default or an ephemeral configuration."
      ])
  }
}
