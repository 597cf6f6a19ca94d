import NetworkMocks
import TestSupport
import Testing

@Suite struct CheckPatternTests {
  @Test func aURLWithNoPathIsTheWholeSite() async {
    let network = MockNetwork()
    network.stub("*")
    await network.get("/users/7")
    #expect(network.expectRequest(nil, "https://example.com").count == 1)
    network.expectNoRequest(nil, "https://example.com/")
    network.expectNoRequest(nil, "localhost/users/7")
  }

  @Test func aPathWithNoSlashIsRefused() {
    expectFailure(
      #""users/7" would be read as the host "users". Begin a path with "/", or a host with its scheme."#
    ) { $0.expectNoRequest(nil, "users/7") }
  }
}
