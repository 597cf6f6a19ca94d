import Foundation
import NetworkMocks
import Testing

/// Each fixture was written by a release, and must replay as it did then.
@Suite struct SavedRecordingTests {
  private func fixture(_ name: String) -> URL {
    shopHAR.deletingLastPathComponent().appendingPathComponent(name)
  }

  @Test func entriesWithNoOrder() async throws {
    let (network, base) = (MockNetwork(), "http://127.0.0.1:34795")
    try network.replay(har: fixture("plain-entries.har"))
    var binary = request(base + "/rpc", method: "POST")
    binary.httpBody = Data([0xFF, 2])

    let login = await network.send(request(base + "/login?api_key=k", body: "user=ada&password=p"))
    #expect(login.text == #"{"access_token":"REDACTED"}"#)
    #expect(await network.send(binary).data == Data([2, 0xFF]))
    #expect(await network.get(base + "/old").text == Zipped.text)
    #expect(await network.get(base + "/latin").data == Data([0xE9]))
    #expect(
      await [network.get(base + "/count").text, network.get(base + "/count").text] == ["1", "2"])
  }

  @Test func entriesWithNumberedStandIns() async throws {
    let (network, base) = (MockNetwork(), "http://127.0.0.1:36461")
    try network.replay(har: fixture("numbered-stand-ins.har"))

    var logins: [Reply] = []
    for password in ["a", "a", "b"] {
      let body = #"{"user":"ada","password":"\#(password)"}"#
      logins.append(await network.send(request(base + "/login", body: body)))
    }
    #expect(logins.map(\.status) == [401, 401, 200])
    let grant = try JSONDecoder().decode([String: String].self, from: logins[2].data)
    #expect(grant["access_token"] == "REDACTED0004")
    for (name, user) in [("device_code", "device"), ("access_token", "ada")] {
      let headers = ["Authorization": "Bearer \(grant[name] ?? "")"]
      #expect(await network.send(request(base + "/me", headers: headers)).text == user)
    }
    #expect(network.requests.last?.value(forHTTPHeaderField: "Cookie") == "sid=REDACTED0003")
    #expect(await network.get(base + "/tickets/\(grant["ticket"] ?? "")").text == "open")
    for (key, answer) in [("x", "first"), ("y", "second"), ("x", "first")] {
      #expect(await network.get(base + "/quota?api_key=" + key).text == answer)
    }
  }

  @Test func entriesWithAnOrder() async throws {
    let (network, base) = (MockNetwork(), "http://127.0.0.1:58081")
    try network.replay(
      har: fixture("ordered-entries.har"), matching: .standard.ignoringQuery("nonce"))

    var logins: [Reply] = []
    for password in ["a", "b"] {
      logins.append(
        await network.send(request(base + "/login", body: "user=ada&password=\(password)")))
    }
    #expect(logins.map(\.status) == [401, 200])
    #expect(logins[1].text == #"{"access_token":"REDACTED","session_id":0}"#)
    #expect(await network.get(base + "/jobs/any").text == "done")
    #expect(network.requests.last?.value(forHTTPHeaderField: "Cookie") == "sid=REDACTED")
    #expect(await network.get(base + "/price?token=ETH").text == "3000")
    #expect(await network.get(base + "/price?token=BTC").text == "60000")
    for user in ["bob", "ada"] {
      let body = #"{"user":"\#(user)","token":"ETH","pin_token":12}"#
      #expect(await network.send(request(base + "/graph", body: body)).text == "for \(user)")
    }
    for byte: UInt8 in [3, 2] {
      var binary = request(base + "/rpc", method: "POST")
      binary.httpBody = Data([0xFF, byte])
      #expect(await network.send(binary).data == Data([byte, 0xFF]))
    }
    #expect(await network.get(base + "/count?page=2&nonce=c").text == "1")
    #expect(await network.get(base + "/count?page=2&nonce=d").text == "2")
  }
}
