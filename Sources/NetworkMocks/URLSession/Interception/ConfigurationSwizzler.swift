#if canImport(ObjectiveC)
  import Foundation
  import ObjectiveC

  /// Points the default and ephemeral configurations at the network that is intercepting.
  ///
  /// A registered `URLProtocol` reaches only the shared session, so their getters are replaced.
  enum ConfigurationSwizzler {
    /// A class method with no arguments. Raw pointers leave the result's retain count alone.
    private typealias Getter = @convention(c) (UnsafeRawPointer, OpaquePointer) -> UnsafeRawPointer

    private static let originals = Locked<[OpaquePointer: IMP]>([:])

    static func install() {
      let replacement: Getter = { ConfigurationSwizzler.configuration(of: $0, selector: $1) }
      for name in ["defaultSessionConfiguration", "ephemeralSessionConfiguration"] {
        let selector = sel_registerName(name)
        guard let method = class_getClassMethod(URLSessionConfiguration.self, selector) else {
          continue
        }
        originals.withLock {
          $0[unsafeBitCast(selector, to: OpaquePointer.self)] = method_setImplementation(
            method, unsafeBitCast(replacement, to: IMP.self))
        }
      }
    }

    private static func configuration(of type: UnsafeRawPointer, selector: OpaquePointer)
      -> UnsafeRawPointer
    {
      // The runtime passes only the selectors that were installed, so the original is there.
      let original = unsafeBitCast(originals.withLock { $0[selector] }, to: Getter.self)
      let result = original(type, selector)
      if let added = Interception.protocolForNewSession {
        let configuration = Unmanaged<URLSessionConfiguration>.fromOpaque(result)
          .takeUnretainedValue()
        configuration.protocolClasses = [added] + (configuration.protocolClasses ?? [])
      }
      return result
    }
  }
#endif
