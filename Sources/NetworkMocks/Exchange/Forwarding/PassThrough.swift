import Foundation

/// Lets requests through to the real hosts that a test has named.
final class PassThrough: Sendable {
  private let hosts: [URLPattern]
  private let recorder: Recorder?

  init(hosts: [String], recorder: Recorder?) throws {
    guard !hosts.isEmpty else { throw Misuse("The list of hosts is empty. Name at least one.") }
    self.hosts = try hosts.map { host in
      let raw = RawURL(host)
      let pattern = try? URLPattern(parsing: raw.scheme == nil ? host : host + "/**")
      guard let pattern, raw.path.isEmpty, raw.query == nil,
        pattern.host?.text.utf8.contains(where: { $0.isLetter || $0.isDigit }) == true
      else {
        throw Misuse(
          "\(host.masked.quoted) does not name a host. Write it like "
            + "\"api.example.com\", \"*.example.com\" or \"localhost:8080\".")
      }
      return pattern
    }
    self.recorder = recorder
  }

  var isRecording: Bool { recorder != nil }

  func allows(_ url: URLParts) -> Bool {
    url.isHTTP && hosts.contains { $0.matches(url) }
  }

  /// For a socket, or with no port for the look-up of a name.
  func allows(host: String, port: Int?) -> Bool {
    guard let port else { return hosts.contains { $0.host?.matches(host.lowercased()) == true } }
    let name = host.contains(":") ? "[\(host)]" : host
    return ["http", "https"].contains { allows(URLParts("\($0)://\(name):\(port)/")) }
  }

  /// Sends a request to its real host, and returns a function that cancels it.
  func forward(
    _ request: ReceivedRequest, in context: MockContext, settings: SessionSettings,
    then answer: @escaping @Sendable (ResponsePlan) -> Void
  ) -> @Sendable () -> Void {
    // Waiting on a socket looks like rest, so virtual time must be told to stand still.
    let releaseTime = context.holdTime(for: "the real response to \(request.summary)")
    let record = recorder?.begin(request, at: context.now)
    var outgoing = request.urlRequest
    // Linux converts the timeout to an integer, which traps if it is infinite.
    let timeout = settings.idleTimeout(of: outgoing)
    outgoing.timeoutInterval = timeout > 0 ? min(max(timeout, 1), 86_400) : 86_400
    return Upstream.shared.send(outgoing) { result, firstByte in
      record?(result, firstByte)
      var plan = ResponsePlan { try result.get() }
      plan.isDecoded = true
      context.runtime.takeIn { [plan] in answer(plan) }
      releaseTime()
    }
  }
}
