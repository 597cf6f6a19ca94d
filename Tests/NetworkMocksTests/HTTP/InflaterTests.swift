import Foundation
import Testing

@testable import NetworkMocks

@Suite struct InflaterTests {
  @Test(arguments: [Zipped.gzip, Zipped.deflate, Zipped.rawDeflate])
  func piecesOfAnySizeDecodeAlike(_ body: Data) throws {
    let inflater = Inflater()
    let pieces = try body.map { try inflater.decode(piece: Data([$0])) }
    #expect(Data(pieces.joined()) == Data(Zipped.text.utf8) && inflater.isComplete)
    #expect(try Inflater.decode(body) == Data(Zipped.text.utf8))
    #expect(throws: Inflater.Failure.damaged) { try Inflater.decode(body.dropLast(2)) }
  }

  @Test func theLimitCountsAllMembers() throws {
    #expect(try Inflater.decode(Zipped.gzip + Zipped.gzip, limit: 22).count == 22)
    #expect(throws: Inflater.Failure.tooLarge) {
      try Inflater.decode(Zipped.gzip + Zipped.gzip, limit: 21)
    }
  }
}
