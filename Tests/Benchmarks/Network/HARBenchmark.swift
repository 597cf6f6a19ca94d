import Foundation
import Understudy

/// Loads a file of distinct entries, and one of a tenth as many, up to the first response.
func measureHAR(entries: Int, bodyBytes: Int) async throws {
  let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
  try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
  defer { try? FileManager.default.removeItem(at: folder) }
  let (large, small) = (
    folder.appendingPathComponent("l.har"), folder.appendingPathComponent("s.har")
  )
  let megabytes = try writeHAR(to: large, entries: entries, bodyBytes: bodyBytes)
  _ = try writeHAR(to: small, entries: entries / 10, bodyBytes: bodyBytes)
  func load(_ file: URL) async throws -> Double {
    let network = MockNetwork()
    return try await seconds {
      try network.replay(har: file)
      let (data, _) = try await network.session.data(
        from: URL(string: "https://api.example.com/items/0?page=1")!)
      try require(data.count == bodyBytes, "The body has \(data.count) bytes.")
    }
  }
  let before = residentMegabytes
  _ = try await load(large)
  report(
    "peak memory of loading", peakMegabytes - before, "MB", beside: "the file", megabytes,
    target: .atMost(6))
  func decode() throws {
    let document = try JSONDecoder().decode(PlainHAR.self, from: Data(contentsOf: large))
    try require(document.log.entries.count == entries, "Entries are missing.")
  }
  let times = try await best(
    of: 3, { try await load(large) }, { try await load(small) }, { try seconds(decode) })
  report(
    "loading \(Int(megabytes)) MB", times[0], "s", beside: "JSONDecoder", times[2],
    target: .atMost(2.5))
  report(
    "loading \(entries) entries", times[0], "s", beside: "a tenth as many", times[1],
    target: .atMost(13))
}

func measureRefusalOfZeros() async throws {
  let file = FileManager.default.temporaryDirectory.appendingPathComponent("\(UUID()).har")
  defer { try? FileManager.default.removeItem(at: file) }
  try Data(count: 100_000_000).write(to: file)
  let time = try seconds {
    try require((try? MockNetwork().replay(har: file)) == nil, "The file was read.")
  }
  report("refusing 100 MB of zeros", time, "s", target: .atMost(1))
}

/// The fields that a replay reads, for a plain `JSONDecoder`.
private struct PlainHAR: Decodable {
  struct Header: Decodable { let name, value: String }

  struct Content: Decodable {
    let text, encoding, mimeType: String?
    let size: Int?
  }

  struct Request: Decodable {
    let method, url: String
    let headers: [Header]
    let postData: Content?
  }

  struct Response: Decodable {
    let status: Int
    let headers: [Header]
    let content: Content
    let redirectURL: String
  }

  struct Entry: Decodable {
    let startedDateTime: String
    let request: Request
    let response: Response
    let timings: [String: Double]
  }

  struct Log: Decodable { let entries: [Entry] }

  let log: Log
}

/// Writes compact JSON, which is the worst case for memory. Returns the size in MB.
private func writeHAR(to file: URL, entries: Int, bodyBytes: Int) throws -> Double {
  try Data(#"{"log":{"version":"1.2","entries":["#.utf8).write(to: file)
  let handle = try FileHandle(forWritingTo: file)
  defer { try? handle.close() }
  try handle.seekToEnd()
  let bodies = [
    #""text":"\#(String(repeating: #"{\"a\":1234}"#, count: bodyBytes / 10))""#,
    #""encoding":"base64","text":"\#(Data(count: bodyBytes).base64EncodedString())""#,
  ]
  for index in 0..<entries {
    let entry = """
      \(index == 0 ? "" : ","){"startedDateTime":"2025-01-01T00:00:00.000Z","time":50,"request":\
      {"method":"GET","url":"https://api.example.com/items/\(index)?page=1","httpVersion":"HTTP/1.1",\
      "cookies":[],"headers":[{"name":"Accept","value":"application/json"}],"queryString":\
      [{"name":"page","value":"1"}],"headersSize":-1,"bodySize":0},"response":{"status":200,\
      "statusText":"OK","httpVersion":"HTTP/1.1","cookies":[],"headers":[{"name":"Content-Type",\
      "value":"application/json"},{"name":"Date","value":"Wed, 01 Jan 2025 00:00:00 GMT"}],\
      "content":{"size":\(bodyBytes),"mimeType":"application/json",\(bodies[index % 2])},"redirectURL":"",\
      "headersSize":-1,"bodySize":-1},"cache":{},"timings":{"send":0,"wait":40,"receive":10}}
      """
    try handle.write(contentsOf: Data(entry.utf8))
  }
  try handle.write(contentsOf: Data("]}}".utf8))
  return Double(try handle.offset()) / 1e6
}
