import Testing

@testable import UnderstudyCore

@Suite struct SeedPlanTests {
  private func plan(_ setting: String) throws -> SeedPlan {
    try SeedPlan.make(runs: 10, seeds: .fixed, settings: .init(["UNDERSTUDY_SEED": setting])).get()
  }

  @Test func theEnvironmentCanNameOneSeedOrAskForFreshOnes() throws {
    #expect(try plan(" 123\n") == SeedPlan(first: 123, count: 1, base: 0))
    #expect(try plan("") == SeedPlan(first: 0, count: 10, base: 0))
    #expect(try plan("Fresh") != plan("fresh"))
  }

  private func planOfTest(runs: Int?, _ environment: [String: String]) throws -> SeedPlan? {
    try SeedPlan.ofTest(runs: runs, settings: .init(environment))?.get()
  }

  @Test func aWholeTestIsExploredIfItOrTheEnvironmentAsks() throws {
    #expect(try planOfTest(runs: nil, [:]) == nil)
    #expect(
      try planOfTest(runs: nil, ["UNDERSTUDY_SEED": "fresh", "UNDERSTUDY_EXPLORE": ""]) == nil)
    #expect(try planOfTest(runs: 5, [:])?.count == 5)
    #expect(try planOfTest(runs: nil, ["UNDERSTUDY_EXPLORE": "200"])?.count == 200)
    #expect(try planOfTest(runs: 5, ["UNDERSTUDY_EXPLORE": "2"])?.count == 2)
    #expect(try planOfTest(runs: nil, ["UNDERSTUDY_SEED": "7"]) == SeedPlan(replaying: 7))
  }

  @Test(arguments: ["0", "-3", "yes"]) func aBadNumberOfRunsIsRefused(_ runs: String) {
    let message =
      #"UNDERSTUDY_EXPLORE is "\#(runs)". Set it to the number of runs for each test, such as 100."#
    #expect(throws: SeedPlan.Misuse(message: message)) {
      try planOfTest(runs: nil, ["UNDERSTUDY_EXPLORE": runs])
    }
  }

  @Test func anyOtherSettingIsRefused() {
    let message =
      #"UNDERSTUDY_SEED is "-1". Set it to the number that a failure named, or to "fresh"."#
    #expect(throws: SeedPlan.Misuse(message: message)) { try plan("-1") }
  }
}
