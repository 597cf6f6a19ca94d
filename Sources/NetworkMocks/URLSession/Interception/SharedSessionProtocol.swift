import Foundation

/// Leads from the shared session to whichever network is intercepting it, and is idle otherwise.
final class SharedSessionProtocol: MockURLProtocol {
  /// Taken when the task is resumed, because the turn may be over before loading starts.
  private let intercepting = Interception.server

  override var server: Server? { intercepting }

  override var mayBeForAnotherTest: Bool { !Interception.isCallerInTurn }

  override class func canInit(with request: URLRequest) -> Bool {
    Interception.server != nil && !isLocal(request)
  }

  /// It is never removed, because changing a session that other tests are using is not safe.
  static func install() { RealWork.run { installation } }

  private static let installation: Void = {
    #if canImport(FoundationNetworking)
      // A registered class would lose to the built-in HTTP protocol here.
      let configuration = URLSession.shared.configuration
      // With a cache, a task's protocol is made later on another queue, perhaps in another's turn.
      configuration.urlCache = nil
      configuration.protocolClasses =
        [SharedSessionProtocol.self] + (configuration.protocolClasses ?? [])
    #else
      URLProtocol.registerClass(SharedSessionProtocol.self)
    #endif
    #if canImport(ObjectiveC)
      ConfigurationSwizzler.install()
    #endif
  }()
}
