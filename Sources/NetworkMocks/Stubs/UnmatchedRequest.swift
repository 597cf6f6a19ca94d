/// The failure for a request that nothing answers.
enum UnmatchedRequest {
  static func headline(for request: ReceivedRequest) -> String {
    "No stub matches \(request.summary)."
  }

  static func message(for request: ReceivedRequest, stubs: [NetworkStub], note: String?) -> String {
    Wording.paragraphs(
      headline(for: request), note, nearest(to: request, of: stubs),
      "If the request is right, add a stub:\n  \(stubLine(for: request))")
  }

  /// Swift code for a stub that matches the request, and gives away none of its credentials.
  static func stubLine(for request: ReceivedRequest) -> String {
    // The mask is made of stars, so in a pattern it matches the value that it hides.
    let masked = URLPattern.escaping(request.urlText).masked
    let pattern = (try? URLPattern(parsing: masked))?.matches(request.url) == true ? masked : "*"
    if request.isWebSocket { return "network.stubWebSocket(\(pattern.debugDescription))" }
    return "network.stub(\(request.method.sourceCode), \(pattern.debugDescription)).text(\"\")"
  }

  private static func nearest(to request: ReceivedRequest, of stubs: [NetworkStub]) -> String {
    guard !stubs.isEmpty else { return "The network has no stubs." }
    let ranked = stubs.reversed().map { stub in
      let differences = stub.state.value.pattern?.differences(from: request) ?? []
      return (
        stub: stub, differences: differences, weight: differences.reduce(0) { $0 + $1.weight }
      )
    }
    let shown = ranked.sorted { $0.weight < $1.weight }.prefix(3).enumerated().map { rank, miss in
      let title =
        rank > 0
        ? "Next nearest" : stubs.count == 1 ? "The only stub" : "Nearest of \(stubs.count) stubs"
      let reasons =
        miss.differences.isEmpty
        ? [usedUp(miss.stub)] : miss.differences.map { $0.text(for: "stub") }
      return "\(title): \(miss.stub.summary)\n" + Wording.list(reasons, numbered: false)
    }
    return shown.joined(separator: "\n")
  }

  private static func usedUp(_ stub: NetworkStub) -> String {
    let state = stub.state.value
    guard state.counter.isUsedUp, let limit = state.counter.limit else {
      return "It matches now, but did not when the request arrived."
    }
    let source = state.earlier.isEmpty ? "set by times(\(limit))" : "of its sequence"
    return "It matches, but it has already given the \(Wording.count(limit, "answer")) \(source)."
  }
}
