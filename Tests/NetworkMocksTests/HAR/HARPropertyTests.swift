import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

@Suite struct HARPropertyTests {
  let file = URL(fileURLWithPath: "/test.har")

  @Test func whatIsWrittenIsReadBack() throws {
    var random = SeededGenerator(seed: 3)
    let pieces = [
      "a", "é", "😀", "\"", "\\", "\n", "\u{0}", "\u{FEFF}", "{", "=", "&", " ", "\u{2028}",
    ]
    func text() -> String {
      (0..<Int.random(in: 0...8, using: &random)).map { _ in pieces.randomElement(using: &random)! }
        .joined()
    }
    for round in 0..<100 {
      let bytes = Data((0..<round % 7).map { _ in UInt8.random(in: 0...255, using: &random) })
      let body = Bool.random(using: &random) ? Data(text().utf8) : bytes
      let escaped = try #require(
        text().addingPercentEncoding(withAllowedCharacters: .urlPathAllowed))
      var sent = request("/\(escaped)?q=\(round)", body: text())
      if round % 5 == 1 { sent.httpBody = bytes }
      let type = ["text/plain", "text/plain; charset=iso-8859-1", "text/plain; charset=utf-16"][
        round % 3]
      let headers = [
        "Content-Type": type, "X-A": "v" + text().filter { $0 != "\n" && $0 != "\0" } + ".",
      ]
      let status = Int.random(in: 200...599, using: &random)
      let response = try #require(
        HTTPURLResponse(url: url("/"), statusCode: status, httpVersion: nil, headerFields: headers))
      let record = Recorder.Record(
        request: ReceivedRequest(sent), date: Timeline.defaultStart, duration: .milliseconds(round),
        outcome: .success((response, body)))

      let data = try HARWriter.document(
        HARWriter.entries(of: [record], for: file), for: file, redaction: .standard)
      let har = try HARFile(data, from: file)
      let entry = try #require(har.entries.first)

      #expect(try entry.plan(in: har).body == body)
      #expect(entry.requestBodies(in: har).first == sent.httpBody)
      #expect(entry.status == status && entry.response.headers.dictionary == headers)
      #expect(entry.wait == .milliseconds(round))
      #expect(try URLPattern(recorded: entry.request.url).matches(record.request.url))
      #expect(try JSONSerialization.jsonObject(with: data) is [String: Any])
    }
  }

  /// Set UNDERSTUDY_FUZZ_SECONDS to go on for that long.
  @Test func aDamagedFileIsReadOrRefused() throws {
    let seconds = ProcessInfo.processInfo.environment["UNDERSTUDY_FUZZ_SECONDS"].flatMap(
      Double.init)
    let folder = seconds == nil ? nil : sharedFile("har")
    let others = try folder.map {
      try FileManager.default.contentsOfDirectory(at: $0, includingPropertiesForKeys: nil)
    }
    let files =
      [shopHAR] + (others ?? []).filter { $0.pathExtension == "har" }.sorted { $0.path < $1.path }
    let samples = try files.map { Array(try Data(contentsOf: $0)) }
    let deadline = Date() + (seconds ?? 0)
    var random = SeededGenerator(seed: 4)
    var (read, refused) = (0, 0)
    while read + refused < 150 || Date() < deadline {
      let bytes = mutate(samples.randomElement(using: &random)!, using: &random)
      do {
        try exercise(HARFile(Data(bytes), from: file))
        read += 1
      } catch let error as HARError {
        #expect(error.file == file && !error.problem.isEmpty)
        refused += 1
      }
    }
    #expect(read > 0 && refused > 0)
    if seconds != nil {
      print("Of the damaged HAR files, \(read) were read and \(refused) refused.")
    }
  }

  private func mutate(_ sample: [UInt8], using random: inout SeededGenerator) -> [UInt8] {
    let tokens = [
      "\"", "\\", "\\u", "\\ud800", "{", "}", "[", "]", ",", ":", "null", "-", "1e999",
      "99999999999999999999",
      "%", "*", "/:", "@", "\\n", "=", "\\\"token\\\":", "<",
    ]
    var bytes = sample
    for _ in 0..<Int.random(in: 1...3, using: &random) {
      let start = Int.random(in: 0...bytes.count, using: &random)
      let range = start..<min(start + Int.random(in: 0...20, using: &random), bytes.count)
      switch Int.random(in: 0..<10, using: &random) {
      case 0: bytes.removeSubrange(start...)
      case 1, 2: bytes.removeSubrange(range)
      case 3, 4: bytes.insert(contentsOf: bytes[range], at: start)
      case 5: bytes.insert(UInt8.random(in: 0...255, using: &random), at: start)
      default: bytes.insert(contentsOf: tokens.randomElement(using: &random)!.utf8, at: start)
      }
    }
    return bytes
  }

  /// Takes what was read through everything that replaying and redacting would do with it.
  private func exercise(_ har: HARFile) throws {
    for entry in har.entries {
      _ = try? ReplayKey(entry, of: har, matching: .standard)
        .pattern(forURL: entry.request.url, matching: .standard)
      guard let url = URL(string: entry.request.url) else { continue }
      let received = ReceivedRequest(URLRequest(url: url))
      let plan = try ReplayedCall([entry, entry], of: har, options: .init(), pairs: Locked([:]))
        .plan(for: received, playsTimings: true)
      _ = (
        plan.response(to: received), plan.redirect(of: received),
        plan.protectionSpace(for: received), UnmatchedRequest.stubLine(for: received)
      )
      let message = Redactor.Message(
        headers: entry.response.headers.fields, body: plan.body.prefix(2_000))
      _ = Redactor(.standard, learning: [message]).doubts.question
    }
  }
}
