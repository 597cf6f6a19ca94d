import Foundation

/// Tells one network's requests from another's by giving each network a protocol class of its own.
///
/// A marker header would be visible, and clients overwrite `httpAdditionalHeaders`. A class cannot be
/// freed, and a session can outlive its network. So classes are used again only among explored runs,
/// which come in thousands, and only if no configuration was handed out. That leaves just the
/// network's own session, which keeps its server alive.
enum ServerDirectory {
  private struct Entry {
    weak var server: Server?
  }

  private struct State {
    var count = 0
    var living: [ObjectIdentifier: Entry] = [:]
    /// Where each network that is gone was made, until a request to it has been reported.
    var retired: [ObjectIdentifier: CallSite] = [:]
    var reusable: [AnyClass] = []
  }

  /// A class rests while this many others retire, in case a session was built from the
  /// configuration of the network's own.
  private static let restingClasses = 500

  private static let state = Locked(State())

  static func newClass(mayReuse: Bool) -> AnyClass {
    let reused: AnyClass? = state.withLock { state in
      guard mayReuse, state.reusable.count > restingClasses else { return nil }
      let oldest: AnyClass = state.reusable.removeFirst()
      state.retired[ObjectIdentifier(oldest)] = nil
      return oldest
    }
    if let reused { return reused }
    let number = state.withLock { state in
      state.count += 1
      return state.count
    }
    return protocolClass(spelling: number, after: Void.self)
  }

  static func add(_ server: Server) {
    state.withLock { $0.living[ObjectIdentifier(server.protocolClass)] = Entry(server: server) }
  }

  static func retire(_ protocolClass: AnyClass, madeAt site: CallSite, isReusable: Bool) {
    state.withLock { state in
      state.living[ObjectIdentifier(protocolClass)] = nil
      state.retired[ObjectIdentifier(protocolClass)] = site
      if isReusable { state.reusable.append(protocolClass) }
    }
  }

  static func server(of protocolClass: AnyClass) -> Server? {
    state.withLock { $0.living[ObjectIdentifier(protocolClass)] }?.server
  }

  /// Fails the current test, once, if the class belongs to a network that is gone.
  static func reportIfRetired(_ protocolClass: AnyClass, request: URLRequest) {
    let site = state.withLock { $0.retired.removeValue(forKey: ObjectIdentifier(protocolClass)) }
    guard let site else { return }
    FailureReporter("MockNetwork", at: site).fail(
      """
      \(ReceivedRequest(request).summary) was sent to the MockNetwork made at \(site), which is gone.

      Keep the network in a variable until the test ends, and make a new session in each test.
      """)
  }

  private enum Zero<Rest> {}
  private enum One<Rest> {}

  /// Writes a number in binary as nested types, each of which makes a distinct class.
  private static func protocolClass<Digits>(spelling number: Int, after: Digits.Type) -> AnyClass {
    if number == 0 { return NumberedProtocol<Digits>.self }
    return number.isMultiple(of: 2)
      ? protocolClass(spelling: number / 2, after: Zero<Digits>.self)
      : protocolClass(spelling: number / 2, after: One<Digits>.self)
  }
}

private final class NumberedProtocol<Digits>: MockURLProtocol {}
