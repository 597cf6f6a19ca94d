import Testing
import Understudy

@Test func theUmbrellaModuleBringsTheTimeline() {
  #expect(Timeline().elapsed == .zero)
}
