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

/// A network that replays a file with this content, which has other files beside it.
func replaying(
  _ data: Data, matching: ReplayMatching = .standard, beside files: [String: String] = [:]
) throws -> MockNetwork {
  let (scratch, network) = (try Scratch(), MockNetwork())
  for (name, text) in files { _ = try scratch.file(name, Data(text.utf8)) }
  try withExtendedLifetime(scratch) {
    try network.replay(har: scratch.file("test.har", data), matching: matching)
  }
  return network
}

func replaying(
  _ entries: String..., matching: ReplayMatching = .standard, beside files: [String: String] = [:]
) throws -> MockNetwork {
  try replaying(Data(harText(entries).utf8), matching: matching, beside: files)
}

/// The members of a response or a request, for `harEntry`.
func content(_ text: String) -> String { #""content":{"text":"\#(text)"}"# }
func posting(_ body: String) -> String { #""postData":{"text":\#(body.debugDescription)}"# }
func header(_ name: String, _ value: String) -> String {
  #""headers":[{"name":"\#(name)","value":"\#(value)"}]"#
}

/// `{"ok":true}`, compressed.
enum Zipped {
  static let text = #"{"ok":true}"#
  static let gzip = Data(base64Encoded: "H4sIAAAAAAACA6tWys9WsiopKk2tBQCQX9SnCwAAAA==")!
  static let rawDeflate = Data(gzip.dropFirst(10).dropLast(8))
  static let deflate: Data = Data([0x78, 0x9C]) + rawDeflate + [0x16, 0xE3, 0x04, 0x11]
}
