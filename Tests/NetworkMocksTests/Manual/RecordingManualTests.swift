import Foundation
import NetworkMocks
import TestSupport
import Testing

/// The examples of the article on recording.
@Suite struct RecordingManualTests {
  let cart = URL(string: "https://shop.example.com/cart?currency=EUR")!

  /// Its host is not real, so it must never be recorded.
  @Test(.enabled(if: ProcessInfo.processInfo.environment["UNDERSTUDY_RECORD"] == nil))
  func loadsTheCart() async throws {
    let network = MockNetwork()
    try await network.useRecording("shop", hosts: ["shop.example.com"]) {
      let (data, _) = try await network.session.data(from: cart)
      #expect(data.count == 19)
    }
  }

  @Test func replayingAnExport() async throws {
    let file = shopHAR
    let network = MockNetwork()
    try network.replay(har: file)
    #expect(try await network.session.data(from: cart).0.count == 19)
  }

  @Test func choosingTheMatching() async throws {
    let (network, file) = (MockNetwork(), shopHAR)
    let matching = ReplayMatching.standard.ignoringQuery("nonce").comparingHeaders("X-Tenant")
    try network.replay(har: file, matching: matching)
    #expect(await network.get("\(cart)&nonce=1").status == 200)

    try network.replay(har: file, matching: .custom { $0.url?.path == $1.url?.path })
    #expect(await network.get("https://staging.example.com/cart").status == 200)
  }
}

extension RealTraffic {
  @Test static func recordingToAFileOfYourOwn() async throws {
    let (scratch, server) = (try Scratch(), try LoopbackServer { _ in [.reply("200 OK")] })
    let (network, file, host) = (MockNetwork(), try scratch.file("a.har"), server.host)
    func signIn(_ session: URLSession) async throws {
      await session.send(request(server.base, body: "email=ada"))
    }
    let redaction = Redaction.standard.adding("psk", "email").keeping("key")
    try await network.record(har: file, hosts: [host], redaction: redaction) {
      try await signIn(network.session)
    }
    #expect(try String(contentsOf: file, encoding: .utf8).contains("email=REDACTED"))
    withExtendedLifetime(scratch) {}
  }
}
