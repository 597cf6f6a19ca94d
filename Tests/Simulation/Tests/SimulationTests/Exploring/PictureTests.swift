import Foundation
import TestSupport
import Testing
import UnderstudySimulation

#if canImport(FoundationXML)
  import FoundationXML
#endif

@Suite struct PictureTests {
  /// The elements of a picture, and the texts in them.
  private final class Contents: NSObject, XMLParserDelegate {
    private(set) var (elements, texts) = (Set<String>(), [String]())

    func parser(
      _ parser: XMLParser, didStartElement name: String, namespaceURI: String?,
      qualifiedName: String?, attributes: [String: String]
    ) {
      elements.insert(name)
      texts.append("")
    }

    func parser(_ parser: XMLParser, foundCharacters text: String) {
      texts[texts.count - 1] += text.trimmingCharacters(in: .newlines)
    }
  }

  private func picture(of failure: Exploration.Failure?) throws -> Contents {
    let file = URL(fileURLWithPath: try #require(failure?.picture))
    defer { try? FileManager.default.removeItem(at: file) }
    let (parser, contents) = (XMLParser(data: try Data(contentsOf: file)), Contents())
    parser.delegate = contents
    #expect(parser.parse())
    return contents
  }

  @Test func itShowsTheLanesTheTimesTheEventsAndTheSwitch() async throws {
    let failure = await finding { timeline in
      try await Task.sleep(for: .seconds(2))
      let counter = Counter()
      Task { await counter.add() }
      let count = await Task { await counter.count }.value
      timeline.note("counted \(count)")
      #expect(count == 1)
    }
    let texts = try picture(of: failure).texts
    let expected = [
      "Expectation failed", "1. switch: task 3 ran before task 2", "task 1: the test", "task 3: ",
      "0 s", "2 s", "← switch: before task 2", "counted 0",
      "The test failed at PictureTests.swift:",
    ]
    let indices = expected.compactMap { start in texts.firstIndex { $0.hasPrefix(start) } }
    #expect(indices.count == expected.count && indices == indices.sorted(), "\(texts)")
  }

  @Test func namesStayTextAndSecretsStayMasked() async throws {
    let markup = #"</text><script>"&"</script>"#
    let failure = await finding { timeline in
      timeline.note(markup + "\u{1}")
      timeline.note("GET https://example.com/feed?access_token=s3cr3tT0k3nValue")
      await withCheckedContinuation { done in DispatchQueue(label: markup).async { done.resume() } }
      Issue.record("https://example.com/feed?access_token=s3cr3tT0k3nValue")
    }
    let contents = try picture(of: failure)
    #expect(contents.elements.isSubset(of: ["svg", "title", "rect", "path", "circle", "text"]))
    #expect(contents.texts.contains(markup + " ") && !contents.texts.joined().contains("s3cr3t"))
  }

  @Test func aLongRunIsCutAroundItsSwitch() async throws {
    let failure = await finding { timeline in
      for index in 0..<300 { timeline.note("before \(index)") }
      let counter = Counter()
      Task { await counter.add() }
      let count = await Task { await counter.count }.value
      for index in 0..<300 { timeline.note("after \(index)") }
      #expect(count == 1)
    }
    let texts = try picture(of: failure).texts
    #expect(["before 299", "after 0", "after 299"].allSatisfy(texts.contains))
    #expect(texts.count { $0.hasSuffix("more rows") } == 2 && !texts.contains("after 150"))
  }

  @Test func aChartHasNoEmptyRowsAndNoAddresses() async throws {
    let found = await failures {
      await Simulation.explore { _ in
        let log = Log()
        for name in ["first", "second"] {
          DispatchQueue(label: "\(name) 0x00007f3a5c0012f0").async { log.add(name) }
        }
        await Simulation.timeline.settle()
        #expect(log.lines == ["first", "second"])
      }
    }
    let report = try #require(found.first?.message)
    #expect(report.contains(#"block 3: a block on the queue "second""#), "\(report)")
    #expect(!report.contains("0x0") && !report.contains(" runs\n"))
  }
}
