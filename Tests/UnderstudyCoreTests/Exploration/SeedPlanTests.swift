import Testing

@testable import UnderstudyCore

@Suite struct SeedPlanTests {
  private func plan(_ setting: String?) throws -> SeedPlan {
    try SeedPlan.make(runs: 10, seeds: .fixed, setting: setting).get()
  }

  @Test func theEnvironmentCanNameOneSeedOrAskForFreshOnes() throws {
    #expect(try plan(" 123\n") == SeedPlan(first: 123, count: 1, base: 0))
    #expect(try plan("") == plan(nil))
    #expect(try plan("Fresh") != plan("fresh"))
  }

  @Test func anyOtherSettingIsRefused() {
    let message =
      #"UNDERSTUDY_SEED is "-1". Set it to the number that a failure named, or to "fresh"."#
    #expect(throws: SeedPlan.Misuse(message: message)) { try plan("-1") }
  }
}
