import Foundation

/// The stubs of one HAR file. Those for a path are made when a request first asks for it.
final class Replay: StubSource {
  struct Options: Sendable {
    var matching = ReplayMatching.standard
    var playsTimings = false
    var redaction = Redaction.standard

  }

  /// What entries are filed under. Those with nil for a part are tried whatever a request has there.
  private struct Place: Hashable {
    var path: String?
    var range: String?
    var headers: [String?]?
  }

  private let har: HARFile
  private let options: Options
  private let context: MockContext
  private let site: CallSite
  /// Positions in the file's entries.
  private let positionsByPlace: [Place: [Int]]
  private let stubsByPlace = Locked<[Place: StubIndex]>([:])
  private let pairs = Locked(EntryPicker.Pairs())
  private let reported = Locked<Set<HARError>>([])

  init(_ har: HARFile, options: Options, context: MockContext, at site: CallSite) throws {
    if let name = options.matching.headers.first(where: { !$0.isHTTPToken }) {
      throw HARError(har.url, "\(name.quoted) is not a header name, so it cannot be compared.")
    }
    (self.har, self.options, self.context, self.site) = (har, options, context, site)
    let comparesRange = options.matching.headers.contains { $0.equalsIgnoringCase("Range") }
    positionsByPlace = Dictionary(grouping: har.entries.indices) {
      guard options.matching.closure == nil else { return Place() }
      let entry = har.entries[$0]
      let headers = options.matching.headers.map { entry.request.headers[$0] }
      func isOpen(_ value: String?) -> Bool { value.flatMap { OpenValue($0, in: har) } != nil }
      return Place(
        path: isOpen(entry.path) ? nil : entry.path, range: comparesRange ? nil : entry.range,
        headers: headers.contains(where: isOpen) ? nil : headers)
    }
  }

  /// When the recording began. A browser wrote down its real clock, and this package a timeline's.
  var date: Date? {
    guard har.isOwn else { return har.entries.compactMap(\.startDate).min() }
    let inOrderSent = har.entries.sorted { $0.order ?? $0.number < $1.order ?? $1.number }
    let answered = inOrderSent.first { $0.response.headers["Date"] != nil } ?? inOrderSent.first
    // A proxy's cache passes the origin's date on, and says how long ago that was.
    let age = answered?.response.headers["Age"].flatMap { UInt32($0) } ?? 0
    return answered?.serverDate.map { $0 + TimeInterval(age) }
  }

  var all: [NetworkStub] {
    positionsByPlace.sorted { $0.value[0] < $1.value[0] }.flatMap { stubs(for: $0.key).all }
  }

  func candidates(for request: ReceivedRequest) -> [StubIndex.Candidates] {
    let paths = [request.urlRequest.url?.filingPath, nil]
    let ranges = request.header("Range").map { [$0, nil] } ?? [nil]
    let headers = [options.matching.headers.map(request.header), nil]
    let places = paths.flatMap { path in
      ranges.flatMap { range in headers.map { Place(path: path, range: range, headers: $0) } }
    }
    return places.filter { positionsByPlace[$0] != nil }.map {
      stubs(for: $0).candidates(for: request.url)
    }
  }

  private func stubs(for place: Place) -> StubIndex {
    guard let positions = positionsByPlace[place] else { return StubIndex() }
    return stubsByPlace.withLock { known in
      let entries = { positions.map { self.har.entries[$0] } }
      let stubs =
        known[place] ?? options.matching.closure.map { stub(for: entries(), decidedBy: $0) }
        ?? stubs(for: entries())
      known[place] = stubs
      return stubs
    }
  }

  private func stubs(for entries: [HAREntry]) -> StubIndex {
    let calls = Dictionary(grouping: entries) { ReplayKey($0, of: har, matching: options.matching) }
      .sorted {
        ($0.key.specificity, $0.value[0].number) < ($1.key.specificity, $1.value[0].number)
      }
    var index = StubIndex()
    for (key, entries) in calls {
      guard
        var pattern = try? key.pattern(forURL: entries[0].request.url, matching: options.matching)
      else { continue }
      let call = ReplayedCall(entries, of: har, options: options, pairs: pairs)
      if key.isOpen {
        pattern.matchers.append(
          RequestMatcher {
            call.accepts($0)
              ? nil
              : Difference("It has another secret than the earlier requests that got this answer.")
          })
      }
      index.add(stub(pattern) { _ in call }, for: pattern.url)
    }
    return index
  }

  /// One stub for the whole file. The entries that the closure accepts for a request are repeats.
  private func stub(
    for entries: [HAREntry], decidedBy matches: @escaping @Sendable (URLRequest, URLRequest) -> Bool
  ) -> StubIndex {
    let (har, options, pairs) = (har, options, pairs)
    let recorded = entries.map { $0.urlRequest(in: har) }
    let calls = Locked<[[Int]: ReplayedCall]>([:])
    let call: @Sendable (ReceivedRequest) -> ReplayedCall? = { request in
      let accepted = entries.indices.filter { position in
        recorded[position].map { matches(request.urlRequest, $0) } == true
          && options.matching.headers.allSatisfy {
            let value = entries[position].request.headers[$0].map {
              OpenValue($0, in: har)?.pattern ?? $0
            }
            return RequestMatcher.header($0, recordedAs: value)
              .difference(request) == nil
          }
      }
      guard !accepted.isEmpty else { return nil }
      return calls.withLock { calls in
        calls[accepted] =
          calls[accepted]
          ?? ReplayedCall(accepted.map { entries[$0] }, of: har, options: options, pairs: pairs)
        return calls[accepted]
      }
    }
    let matcher = RequestMatcher(runsUserCode: true) {
      call($0) == nil ? Difference("The closure accepts none of the file's entries.") : nil
    }
    var index = StubIndex()
    index.add(
      stub(RequestPattern(method: nil, url: .any, matchers: [matcher], isWebSocket: false), call),
      for: .any)
    return index
  }

  private func stub(
    _ pattern: RequestPattern, _ call: @escaping @Sendable (ReceivedRequest) -> ReplayedCall?
  ) -> NetworkStub {
    let stub = NetworkStub(
      pattern, recording: har.url.lastPathComponent, context: context, at: site)
    return stub.edit {
      $0.source = .lookedUp { [context, site, reported, options] request in
        do {
          return try call(request)?.plan(for: request, playsTimings: options.playsTimings)
            ?? .broken
        } catch {
          if let error = error as? HARError, reported.withLock({ $0.insert(error).inserted }) {
            context.fail("\(request.summary) cannot be replayed.\n\n\(error)", at: site)
          }
          return ResponsePlan(source: .failure(error))
        }
      }
    }
  }
}

extension HAREntry {
  fileprivate func urlRequest(in har: HARFile) -> URLRequest? {
    guard let url = URL(string: request.url) else { return nil }
    var result = URLRequest(url: url)
    result.httpMethod = request.method
    result.allHTTPHeaderFields = request.headers.dictionary
    if request.content != nil { result.httpBody = requestBodies(in: har).first }
    return result
  }
}
