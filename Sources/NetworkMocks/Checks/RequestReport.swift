import Foundation

/// What a failed check says about the requests that were made.
struct RequestReport {
  let attempts: [Attempt]
  let isSimulated: Bool

  /// The requests, and why some of them do not count for the pattern.
  ///
  /// The nearest miss is shown if none matches, or if more were wanted.
  func list(explaining pattern: RequestPattern?, wantingMore: Bool = false) -> String {
    guard !attempts.isEmpty else {
      let hint =
        " If the code first calls Task.sleep, or makes its own session, use Simulation.run "
        + "(UnderstudySimulation)."
      return "The network got no requests." + (isSimulated ? "" : hint)
    }
    let list = "Requests:\n" + Wording.list(attempts.lazy.map(\.summary))
    guard let pattern else { return list }
    let judged = attempts.map { (attempt: $0, misses: pattern.differences(from: $0.request)) }
    let matches = judged.filter(\.misses.isEmpty).map(\.attempt)
    // Beside a match, only a request that the method and URL let through was meant for this check.
    let nearest = judged.filter {
      !$0.misses.isEmpty
        && (matches.isEmpty || wantingMore && pattern.matchesMethodAndURL(of: $0.attempt.request))
    }.min { $0.misses.reduce(0) { $0 + $1.weight } < $1.misses.reduce(0) { $0 + $1.weight } }
    let lost = matches.filter { $0.sentAt == nil }.count
    return Wording.paragraphs(
      list,
      lost == 0
        ? nil
        : "\(Wording.count(lost, "matching attempt")) did not get through, because the network was offline.",
      nearest.map {
        "Nearest: \($0.attempt.request.summary)\n"
          + Wording.list($0.misses.map { $0.text(for: "check") }, numbered: false)
      })
  }

  /// How requests that look alike in the list differ from the first of them, if they do.
  func differences(among found: [Attempt]) -> String? {
    let shown = found.prefix(10).compactMap { attempt in
      attempts.firstIndex { $0.id == attempt.id }.map { (number: $0 + 1, request: attempt.request) }
    }
    let lines = shown.flatMap { number, request -> [String] in
      guard let first = shown.first(where: { $0.request.summary == request.summary }) else {
        return []
      }
      return Self.differences(of: request, from: first.request).map {
        "\(number) from \(first.number), in \($0)"
      }
    }
    return lines.isEmpty ? nil : "They differ:\n" + Wording.list(lines, numbered: false)
  }

  private static func differences(of request: ReceivedRequest, from first: ReceivedRequest)
    -> [String]
  {
    let names = [request, first].flatMap { ($0.urlRequest.allHTTPHeaderFields ?? [:]).keys }
    var found = Set(names).sorted().filter { request.header($0) != first.header($0) }.map {
      "the header \($0.quoted)"
    }
    if request.urlText != first.urlText { found.insert("a masked part of the URL", at: 0) }
    if request.body != first.body, request.json == nil || request.json != first.json {
      found.append("the body: \(describe(request.body)), not \(describe(first.body))")
    }
    return found
  }

  private static func describe(_ body: Data) -> String {
    guard body.count <= 4096, let text = String(data: body, encoding: .utf8) else {
      return Wording.count(body.count, "byte")
    }
    return text.masked.quoted
  }

  static func list(_ times: [Duration]) -> String {
    let rest = times.count > 20 ? " and \(times.count - 20) more" : ""
    return times.isEmpty ? "none" : times.prefix(20).map(\.readable).joined(separator: ", ") + rest
  }
}
