import Testing

@testable import UnderstudyCore

@Suite struct SupportTests {
  @Test func durationsReadInSeconds() {
    let durations: [Duration] = [.zero, .milliseconds(1500), .nanoseconds(-1), .seconds(1.1)]
    #expect(durations.map(\.readable) == ["0 s", "1.5 s", "-0.000000001 s", "1.1 s"])
    #expect(Duration(clampingSeconds: .nan) > .longestDelay)
    #expect(Duration(clampingSeconds: -.infinity) < .zero)
  }

  @Test func editDistanceCountsEachKindOfChange() {
    #expect(editDistance("kitten", "sitting") == 3)
    #expect(editDistance("", "abc") == 3)
    #expect(editDistance("abc", "ac") == 1)
  }

  @Test func longListsAndValuesAreCut() {
    #expect(Wording.list(["a", "b", "c"], limit: 2) == "  1. a\n  2. b\n  and 1 more")
    #expect(Wording.value(String(repeating: "x", count: 300)).count == 201)
  }

  @Test func credentialsAreMaskedInTuplesAndEnums() {
    enum Event {
      case loggedIn(accessToken: String)
      case secret(String)
      case count(Int)
      case none
    }
    #expect(Wording.value((user: "ada", password: "x")) == #"(user: "ada", password: ***)"#)
    #expect(Wording.value((1, "a")) == #"(1, "a")"#)
    #expect(
      Wording.value([Event.loggedIn(accessToken: "x"), .secret("x"), .count(2), .none])
        == "[loggedIn(accessToken: ***), secret(***), count(2), none]")
  }

  /// The first outputs of SplitMix64's reference implementation for this seed.
  @Test func theGeneratorIsSplitMix64() {
    var generator = SeededGenerator(seed: 1_234_567)
    #expect(
      [generator.next(), generator.next()] == [
        6_457_827_717_110_365_317, 3_203_168_211_198_807_973,
      ])
  }

  @Test func aTranscriptDropsItsOlderHalfWhenFull() {
    var transcript = Transcript()
    for tick in 0..<5 {
      transcript.append(.init(label: .text("x"), tick: Int64(tick), source: .event), capacity: 4)
    }
    #expect(transcript.entries.map(\.tick) == [2, 3, 4])
    #expect(transcript.description.hasPrefix("(2 earlier events were dropped)\n"))
  }
}
