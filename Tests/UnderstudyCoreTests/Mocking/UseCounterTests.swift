import Testing
import UnderstudyCore

struct UseCounterTests {
  @Test func aSequenceGivesEachAnswerAsOftenAsItWasTold() {
    var counter = UseCounter()
    #expect(counter.setTimes(2, orCheckWith: "") == nil)
    for _ in 1...2 { counter.beginNextAnswer() }
    #expect(counter.limit == nil && counter.earlierUses == 3)
    #expect(counter.setTimes(1, orCheckWith: "") == nil)
    #expect((1...4).map { _ in counter.use() } == [0, 0, 1, nil])
    #expect(counter.isUsedUp)
  }
}
