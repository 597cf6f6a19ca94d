import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

/// No task is resumed here: each test does what Apple's `resume()` would.
@Suite struct ResumedTaskTests {
  private let network = MockNetwork()

  private func task() throws -> URLSessionTask {
    network.session.dataTask(with: try #require(URL(string: "https://example.invalid/a")))
  }

  @Test func aTaskOfAnInjectedSessionKeepsItsRouteThroughRedirects() throws {
    let (task, protocols) = (try task(), network.session.configuration.protocolClasses ?? [])
    #expect(ResumedTasks.note(task, asking: protocols, cookies: nil))
    let routes = [ResumedTasks.route(of: task), ResumedTasks.route(of: task)]
    #expect(
      routes.allSatisfy { $0?.server === network.server }
        && routes.map { $0?.intake != nil } == [true, false])
  }

  @Test func aTaskThatNobodyInterceptsStaysReal() throws {
    let task = try task()
    #expect(
      ResumedTasks.note(task, asking: [InterceptingProtocol.self], cookies: nil)
        && !ResumedTasks.has(task))
  }

  @Test func anInterceptedTaskIsStoppedIfItsSessionIsOutOfReach() async throws {
    let (reached, unreached) = (try task(), try task())
    let found = await failures {
      await network.interceptSharedSession {
        await Task.yield()
        #expect(ResumedTasks.note(reached, asking: [InterceptingProtocol.self], cookies: nil))
        #expect(!ResumedTasks.note(unreached, asking: [], cookies: nil))
      }
    }
    #expect(ResumedTasks.route(of: reached)?.server === network.server)
    #expect(
      found.headlines == [
        "GET https://example.invalid/a was not sent. Its session is out of reach: make it inside the test, with a default or an ephemeral configuration."
      ])
  }
}
