import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

@Suite struct DeepJSONTests {
  /// A secondary thread on Apple's platforms has a stack of this size.
  @Test func theDeepestValuesFitASmallStack() async throws {
    @Sendable func nested(_ depth: Int) -> Data {
      Data((String(repeating: "[", count: depth) + String(repeating: "]", count: depth)).utf8)
    }
    let results = Wait<[Bool]>()
    let thread = Thread {
      let literal = (1..<JSONLiteral.depthLimit).reduce([] as [Any?]) { inner, _ in [inner] }
      let written = try? JSON(encoding: JSONLiteral(literal))
      let read = try? JSON(parsing: nested(JSON.depthLimit))
      let again = try? JSON(parsing: nested(JSON.depthLimit))
      results.answer([
        written != nil && written == (try? JSON(parsing: nested(JSONLiteral.depthLimit))),
        read != nil && again?.hashValue == read?.hashValue,
        read.flatMap { again?.difference(from: $0, exact: true) } == nil,
        (try? JSON(checking: nested(500))) == nil, (try? JSON(checking: nested(10_000))) == nil,
      ])
    }
    thread.stackSize = 512 << 10
    thread.start()
    #expect(try await results.outcome().get() == [true, true, true, true, true])
  }
}
