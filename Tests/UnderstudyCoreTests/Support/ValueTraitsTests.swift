import Testing
import UnderstudyCore

@Suite struct ValueTraitsTests {
  @Test func aTokenWithAUUIDIsRandomWhateverItsDigits() {
    #expect(ValueTraits(Array("b12345678-9012-4345-8789-01234567890A".utf8)[...]).isRandom)
  }
}
