import Foundation
import NetworkMocks
import TestSupport

let shopHAR = packageRoot.appendingPathComponent("Tests/NetworkMocksTests/Fixtures/shop.har")

/// The text of one entry. `request` and `response` are further members of those objects.
func harEntry(
  _ address: String = "/a", method: String = "GET", request: String? = nil, status: String = "200",
  response: String? = nil
) -> String {
  let target = address.hasPrefix("/") ? "https://example.com" + address : address
  let (request, response) = (request.map { "," + $0 } ?? "", response.map { "," + $0 } ?? "")
  return #"{"request":{"method":"\#(method)","url":"\#(target)"\#(request)},"#
    + #""response":{"status":\#(status)\#(response)}}"#
}

func harText(_ entries: [String]) -> String {
  #"{"log":{"entries":[\#(entries.joined(separator: ","))]}}"#
}

/// A network that replays a file with this content.
func replaying(_ data: Data) throws -> MockNetwork {
  let (scratch, network) = (try Scratch(), MockNetwork())
  try withExtendedLifetime(scratch) { try network.replay(har: scratch.file("test.har", data)) }
  return network
}

func replaying(_ entries: String...) throws -> MockNetwork {
  try replaying(Data(harText(entries).utf8))
}
