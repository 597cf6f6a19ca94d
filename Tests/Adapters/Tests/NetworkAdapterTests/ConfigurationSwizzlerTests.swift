import Foundation
import NetworkMocks
import ObjectiveC
import Testing

private typealias Getter = @convention(c) (UnsafeRawPointer, OpaquePointer) -> UnsafeRawPointer

/// Sends a class message as the runtime would.
private func configuration(named name: String) throws -> URLSessionConfiguration {
  let selector = sel_registerName(name)
  let method = try #require(class_getClassMethod(URLSessionConfiguration.self, selector))
  let result = unsafeBitCast(method_getImplementation(method), to: Getter.self)(
    unsafeBitCast(URLSessionConfiguration.self, to: UnsafeRawPointer.self),
    unsafeBitCast(selector, to: OpaquePointer.self))
  return Unmanaged<URLSessionConfiguration>.fromOpaque(result).takeRetainedValue()
}

/// Made by the original getters. It has no protocol that could reach a real host.
private func original(timeout: TimeInterval) -> UnsafeRawPointer {
  let configuration = URLSessionConfiguration.ephemeral
  configuration.protocolClasses = []
  configuration.timeoutIntervalForRequest = timeout
  return UnsafeRawPointer(Unmanaged.passRetained(configuration).toOpaque())
}

@Test func configurationsLeadToTheNetworkOnlyWhileItIntercepts() async throws {
  let getters: [(name: String, timeout: TimeInterval, getter: Getter)] = [
    ("defaultSessionConfiguration", 11, { _, _ in original(timeout: 11) }),
    ("ephemeralSessionConfiguration", 22, { _, _ in original(timeout: 22) }),
  ]
  for (name, _, getter) in getters {
    StandInRuntime.define(
      sel_registerName(name), on: URLSessionConfiguration.self,
      as: unsafeBitCast(getter, to: IMP.self))
  }
  let network = MockNetwork()
  network.stub("app://host/a").text("mock")

  for (name, timeout, _) in getters {
    let inside = try network.interceptSharedSession { try configuration(named: name) }
    let (session, address) = (
      URLSession(configuration: inside), try #require(URL(string: "app://host/a"))
    )
    let later = MockNetwork()
    later.stub("app://host/a").text("later")
    let (data, _) = try await network.interceptSharedSession {
      try await session.data(from: address)
    }
    let (laterData, _) = try await later.interceptSharedSession {
      try await session.data(from: address)
    }

    #expect(data == Data("mock".utf8))
    #expect(laterData == Data("later".utf8))
    await #expect(throws: URLError.self) { try await session.data(from: address) }
    #expect(inside.timeoutIntervalForRequest == timeout)
    #expect(try configuration(named: name).protocolClasses?.isEmpty == true)
  }
  #expect(network.requests.count == 2)
}
