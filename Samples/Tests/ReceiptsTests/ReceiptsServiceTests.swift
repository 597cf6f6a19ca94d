import Foundation
import NetworkMocks
import Receipts
import Testing

struct ReceiptsServiceTests {
  private let timeline = Timeline()
  private let network: MockNetwork
  private let service: ReceiptsService

  init() throws {
    network = MockNetwork(timeline: timeline)
    let base = try #require(URL(string: "https://api.example.com"))
    service = ReceiptsService(base: base, token: "abc", session: network.session)
  }

  @Test func listsReceipts() async throws {
    network.stub(.get, "https://api.example.com/receipts")
      .matching(.header("Authorization", "Bearer abc"))
      .fixture("receipts.json", in: .module)

    let receipts = try await service.receipts()

    #expect(receipts.map(\.merchant) == ["Corner Bakery", "Café Zürich"])
    #expect(receipts.map(\.cents) == [450, 1280])
  }

  @Test func loadsOneReceipt() async throws {
    network.stub(.get, "https://api.example.com/receipts/:id").fixture("receipt.json", in: .module)

    let receipt = try await service.receipt(id: 2)

    #expect(receipt.date == Date(timeIntervalSince1970: 1_735_907_400))
    network.expectRequest(.get, "https://api.example.com/receipts/2")
  }

  @Test(arguments: [
    (NetworkFailure.badRequest, ReceiptsError.invalidRequest),
    (.unauthorized, .invalidCredentials),
    (.forbidden, .invalidCredentials),
    (.notFound, .notFound),
    (.serverError, .serverError),
    (.timeout, .timeout),
    (.gatewayTimeout, .serverTimeout),
    (.offline, .noConnection),
  ])
  func eachFailureHasItsError(failure: NetworkFailure, expected: ReceiptsError) async {
    network.stub("api.example.com").fail(failure)

    await #expect(throws: expected) { try await service.receipts() }
  }

  @Test(arguments: NetworkFailure.allCases)
  func noOtherErrorGetsOut(failure: NetworkFailure) async {
    network.stub("api.example.com").fail(failure)

    await #expect(throws: ReceiptsError.self) { try await service.receipts() }
  }

  @Test func aSilentServerTimesOutAfterThirtySeconds() async {
    network.stub("api.example.com").neverRespond()

    await #expect(throws: ReceiptsError.timeout) {
      try await timeline.run { try await service.receipts() }
    }
    #expect(timeline.elapsed == .seconds(30))
  }
}
