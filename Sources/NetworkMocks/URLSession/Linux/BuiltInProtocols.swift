#if canImport(FoundationNetworking)
  import Foundation

  /// Has Foundation's own protocols decline the requests that are intercepted or simulated.
  ///
  /// Every session asks them before any registered class, so that is the one way to reach them all.
  enum BuiltInProtocols {
    // Each of these methods is put in the place of Foundation's, so it must not use `self`.
    private class Web: URLProtocol {
      override class func canInit(with request: URLRequest) -> Bool {
        BuiltInProtocols.staysReal(request, "http", "https")
      }
    }

    private class FileTransfer: URLProtocol {
      override class func canInit(with request: URLRequest) -> Bool {
        BuiltInProtocols.staysReal(request, "ftp")
      }
    }

    private class Sockets: URLProtocol {
      override class func canInit(with request: URLRequest) -> Bool {
        BuiltInProtocols.staysReal(request, "ws", "wss")
      }
    }

    private static let replacements: [(scheme: String, type: URLProtocol.Type)] = [
      ("http", Web.self), ("ftp", FileTransfer.self), ("ws", Sockets.self),
    ]

    /// Nil if this toolchain's classes are laid out in another way.
    static let slot: Int? = MethodTable.slot(
      overriddenIn: Web.self, and: FileTransfer.self, of: URLProtocol.self
    ) {
      accepts(Web.self, scheme: "ftp")
    }

    static func stepAside() {
      guard let slot else { return }
      for case let builtIn as URLProtocol.Type in URLSessionConfiguration.default.protocolClasses
        ?? []
      {
        guard let ours = replacements.first(where: { accepts(builtIn, scheme: $0.scheme) }) else {
          continue
        }
        MethodTable(builtIn)[slot] = MethodTable(ours.type)[slot]
      }
    }

    private static func staysReal(_ request: URLRequest, _ schemes: String...) -> Bool {
      schemes.contains(request.url?.scheme ?? "") && !Interception.takes(request)
    }

    @inline(never) @_optimize(none)
    private static func accepts(_ type: URLProtocol.Type, scheme: String) -> Bool {
      guard let url = URL(string: scheme + "://localhost") else { return false }
      return Interception.$current.withValue(nil) { type.canInit(with: URLRequest(url: url)) }
    }
  }
#endif
