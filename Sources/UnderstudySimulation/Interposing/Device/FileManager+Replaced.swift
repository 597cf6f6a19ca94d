#if !canImport(ObjectiveC)
  import Foundation

  // Its methods are called through the class's table, so only a subclass can replace them.

  extension FileManager {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationEssentials11FileManagerC7defaultACvgZ")
    @usableFromInline static func replacedDefault() -> FileManager { DeviceFileManager.shared }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationEssentials11FileManagerCACycfC")
    @usableFromInline static func replacedInit() -> FileManager { DeviceFileManager() }
  }

  /// Gives a caller in a simulation the device's folders, and any other the machine's.
  ///
  /// Sendable because it adds no state.
  private final class DeviceFileManager: FileManager, @unchecked Sendable {
    static let shared = DeviceFileManager()

    override var temporaryDirectory: URL {
      Launch.current()?.url(of: .temporary) ?? super.temporaryDirectory
    }

    override var homeDirectoryForCurrentUser: URL {
      Launch.current()?.url(of: .home) ?? super.homeDirectoryForCurrentUser
    }

    override func urls(for directory: SearchPathDirectory, in domains: SearchPathDomainMask)
      -> [URL]
    {
      guard let own = Launch.url(for: directory, in: domains) else {
        return super.urls(for: directory, in: domains)
      }
      return [own] + super.urls(for: directory, in: domains.subtracting(.userDomainMask))
    }

    #if !REACHES_LIBRARIES
      override func attributesOfItem(atPath path: String) throws -> [FileAttributeKey: Any] {
        FileDateSweep.run()
        return try super.attributesOfItem(atPath: path)
      }
    #endif
  }
#endif
