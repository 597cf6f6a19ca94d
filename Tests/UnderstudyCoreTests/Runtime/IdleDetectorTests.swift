import Foundation
import Testing

@testable import UnderstudyCore

@Suite struct IdleDetectorTests {
  private struct ScriptedReader: ThreadReader {
    let next: () -> ThreadReading
    let roundsNeeded = 3
    func read() -> ThreadReading { next() }
  }

  /// Fences that pass at once. Those of a late round pass after the next reading, and those of a
  /// stalled round once the detector has noticed them.
  private final class Script {
    var readings = 0
    var rounds = 0
    var causes: [BusyReason] = []

    func detect(
      lateRounds: Set<Int> = [], stalledRounds: Set<Int> = [],
      _ reading: @escaping (Script) -> ThreadReading
    ) -> Int? {
      let reader = ScriptedReader {
        self.readings += 1
        return reading(self)
      }
      var detector = IdleDetector(threads: reader) { _ in
        self.rounds += 1
        return { [round = self.rounds, readings = self.readings, causes = self.causes] in
          let isLate = lateRounds.contains(round) && self.readings == readings
          let isStalled = stalledRounds.contains(round) && self.causes == causes
          return isLate || isStalled ? .mainQueueBlocked : nil
        }
      }
      return detector.awaitIdle {
        readings
      } shouldContinue: {
        causes.append($0)
        return causes.count < 5
      }
    }
  }

  private func blocked(progress: Int) -> ThreadReading {
    .quiet(blocked: [SleepingThread(id: 1, progress: UInt64(progress))])
  }

  @Test func idleThreadsNeedNoFence() {
    let script = Script()
    #expect(script.detect { $0.readings < 3 ? .busy : .quiet(blocked: []) } == 2)
    #expect(script.rounds == 0)
  }

  @Test func aBlockedThreadNeedsARoundInWhichItDoesNotMove() {
    let script = Script()
    #expect(script.detect { blocked(progress: min($0.rounds, 4)) } != nil)
    #expect(script.rounds == 5)
  }

  @Test func aStalledRoundProvesNothing() {
    let script = Script()
    #expect(script.detect(stalledRounds: [1]) { _ in blocked(progress: 0) } != nil)
    #expect(script.rounds == 2 && script.causes == [.mainQueueBlocked])
  }

  @Test func aReadingFromBeforeTheFencesPassedProvesNothing() {
    let script = Script()
    // The blocked thread wakes right after the second reading, and lets the fence through.
    #expect(script.detect(lateRounds: [1]) { blocked(progress: $0.readings <= 2 ? 0 : 1) } != nil)
    #expect(script.rounds == 2 && script.causes == [.running])
  }

  @Test func withoutKnowingWhoIsBlockedSeveralRoundsInARowMustPass() {
    let script = Script()
    #expect(script.detect(stalledRounds: [3]) { _ in .quiet(blocked: nil) } == 0)
    #expect(script.rounds == 6)
  }

  @Test func aThreadThatWakesInEveryRoundCountsAsRunning() {
    let script = Script()
    #expect(script.detect { blocked(progress: $0.rounds) } == nil)
    #expect(script.causes == Array(repeating: .running, count: 5))
  }

  @Test func givesUpWhenToldTo() {
    #expect(Script().detect { _ in .busy } == nil)
  }

  @Test func twoPassesMustAgreeAndShowNoThreadRunning() {
    func read(_ passes: [(progress: UInt64, isRunning: Bool)?]) -> ThreadReading {
      var rest = passes[...]
      return TwoPassReader {
        rest.removeFirst().map {
          [.init(thread: SleepingThread(id: 1, progress: $0.progress), isRunning: $0.isRunning)]
        }
      }.read()
    }
    #expect(read([(5, false), (5, false)]) == .quiet(blocked: nil))
    #expect(read([(5, false), (6, false)]) == .busy)
    #expect(read([(5, true), (5, true)]) == .busy)
    #expect(read([nil]) == .busy)
  }

  @Test func eachCauseHasItsOwnAdvice() {
    #expect(BusyReason.mainQueueBlocked.description == "the main thread was still blocked")
    #expect(
      BusyReason.mainQueueBlocked.fix.hasPrefix("Look for a semaphore, lock or sleep on the main"))
    #expect(BusyReason.poolBlocked.description == "every thread of a shared pool was still blocked")
    #expect(BusyReason.poolBlocked.fix.hasPrefix("Look for a semaphore, lock or sleep in tasks"))
  }
}
