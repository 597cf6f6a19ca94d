import Foundation
import NetworkMocks
import Testing

@Suite struct ServerDirectoryTests {
  private func protocolClass(of configuration: URLSessionConfiguration) -> ObjectIdentifier? {
    configuration.protocolClasses?.first.map(ObjectIdentifier.init)
  }

  @Test func aClassIsUsedAgainOnlyInExplorationAndIfNoSessionCanStillHaveIt() async {
    var taken = [protocolClass(of: MockNetwork().session.configuration)]
    var classes: [ObjectIdentifier?] = []
    await Timeline.explore(seed: 1) { timeline in
      let session = MockNetwork(timeline: timeline).session
      taken.append(protocolClass(of: session.configuration))
      taken.append(protocolClass(of: MockNetwork(timeline: timeline).configuration))
      classes = (0..<1200).map { _ in
        protocolClass(of: MockNetwork(timeline: timeline).session.configuration)
      }
      withExtendedLifetime(session) {}
    }
    #if canImport(FoundationNetworking)
      // Apple's sessions live until they are invalidated.
      #expect(Set(classes).count < classes.count)
    #endif
    #expect(Set(classes).isDisjoint(with: taken))
    #expect(!classes.contains(protocolClass(of: MockNetwork().session.configuration)))
  }
}
