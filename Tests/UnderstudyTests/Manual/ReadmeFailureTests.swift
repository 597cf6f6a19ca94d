import Foundation
import TestSupport
import Testing
import Understudy

@Test func theReadmeShowsARealFailure() async throws {
  let found = try await failures {
    let network = MockNetwork()
    network.stub(
      .get, "https://api.example.com/users/:id", fileID: "App/ProfileTests.swift", line: 18)
    let url = try #require(URL(string: "https://api.example.com/user/42"))
    _ = try? await network.session.data(from: url)
  }
  let readme = try String(
    contentsOf: packageRoot.appendingPathComponent("README.md"), encoding: .utf8)
  let shown = readme.components(separatedBy: "```text\n").dropFirst().first?.components(
    separatedBy: "\n```"
  )
  .first
  #expect(found.map(\.message) == [shown])
}
