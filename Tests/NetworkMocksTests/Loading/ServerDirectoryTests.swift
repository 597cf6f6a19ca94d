import Foundation
import NetworkMocks
import Testing

@Suite struct ServerDirectoryTests {
  @Test func aClassIsUsedAgainOnlyIfNoSessionCanStillHaveIt() throws {
    func protocolClass(of configuration: URLSessionConfiguration) throws -> ObjectIdentifier {
      ObjectIdentifier(try #require(configuration.protocolClasses?.first))
    }
    let session = MockNetwork().session
    let taken = try [
      protocolClass(of: MockNetwork().configuration), protocolClass(of: session.configuration),
    ]

    let classes = try (0..<1200).map { _ in
      try protocolClass(of: MockNetwork().session.configuration)
    }

    #expect(Set(classes).count < classes.count)
    #expect(Set(classes).isDisjoint(with: taken))
    withExtendedLifetime(session) {}
  }
}
