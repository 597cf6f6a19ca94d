import Foundation
import Testing
import UnderstudyCore

@Suite struct SequencedTests {
  private let log = Locked<[String]>([])

  private func effect(_ name: String) -> () -> Void { { log.withLock { $0.append(name) } } }

  @Test func theEffectsOfAChangeInsideAnEffectRunAfterIt() {
    let state = Sequenced(())
    state.change { _, effects in
      effects.append {
        state.change { $1.append(effect("inner")) }
        effect("first")()
      }
      effects.append(effect("second"))
    }
    #expect(log.value == ["first", "second", "inner"])
  }

  @Test func anEffectCanWithdrawTheNext() {
    let state = Sequenced(())
    state.change { _, effects in
      effects.append { state.stage { $1.withdraw("fixes") } }
      effects.append(tag: "fixes", effect("fix"))
      effects.append(tag: "headings", effect("heading"))
    }
    #expect(log.value == ["heading"])
  }

  @Test func stagedEffectsWaitUntilTheyMayRun() {
    let isAllowed = Sequenced(false)
    isAllowed.stage { $1.append(effect("staged")) }
    isAllowed.runEffects(while: { $0 }, finish: { $0 = true })
    #expect(log.value == [])
    isAllowed.runEffects(while: { $0 })
    #expect(log.value == ["staged"])
  }

  @Test func effectsFromManyThreadsKeepTheOrderOfTheChanges() {
    let count = Sequenced(0)
    DispatchQueue.concurrentPerform(iterations: 200) { _ in
      count.change { count, effects in
        count += 1
        effects.append(effect("\(count)"))
      }
    }
    #expect(log.value == (1...200).map(String.init))
  }
}
