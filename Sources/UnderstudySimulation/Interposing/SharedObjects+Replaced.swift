#if !canImport(ObjectiveC)
  import CUnderstudySimulation
  import Foundation

  extension NotificationCenter {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationEssentials18NotificationCenterC7defaultACvgZ")
    @usableFromInline static func replacedDefault() -> NotificationCenter {
      SharedObjects.take(\.notificationCenter) ?? Getters.center(of: self)
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name(
      "$s20FoundationEssentials18NotificationCenterC0A0E11addObserver7forName6object5queue5usingAD16NSObjectProtocol_pAD14NSNotificationC0H0VSg_ypSgAD14OperationQueueCSgyAD0C0VYbctF"
    )
    @usableFromInline func replacedAddObserver(
      _ name: Notification.Name?, _ sender: Any?, _ queue: OperationQueue?,
      _ block: @escaping @Sendable (Notification) -> Void
    ) -> any NSObjectProtocol {
      let own = World.current?.objects.observe(name, from: sender, on: self, queue: queue, block)
      return unsafeBitCast((Getters.addObserver.value, self), to: AddObserver.self).call(
        name, sender, own == nil ? queue : nil, own ?? block)
    }
  }

  extension UserDefaults {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation12UserDefaultsC8standardACvgZ")
    @usableFromInline static func replacedStandard() -> UserDefaults {
      SharedObjects.take(\.standardDefaults, as: US_TOOK_FORWARDER) ?? Getters.defaults(of: self)
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s10Foundation12UserDefaultsC9suiteNameACSgSSSg_tcfC")
    @usableFromInline static func replacedInit(_ suite: __owned String?) -> UserDefaults? {
      guard let store = SharedObjects.take(\.defaults, as: US_TOOK_FORWARDER) else {
        // The initializer takes over the reference to the name.
        let (owned, type) = (
          UnsafeMutablePointer<String?>.allocate(capacity: 1),
          unsafeBitCast(self, to: UnsafeMutableRawPointer.self)
        )
        defer { owned.deallocate() }
        owned.initialize(to: suite)
        return us_call_class_method(
          UnsafeMutableRawPointer(bitPattern: Getters.makeDefaults.value), type, owned
        )
        .map { Unmanaged<UserDefaults>.fromOpaque($0).takeRetainedValue() }
      }
      return SimulatedDefaults.make(suite: suite, in: store)
    }
  }

  extension HTTPCookieStorage {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking17HTTPCookieStorageC6sharedACvgZ")
    @usableFromInline static func replacedShared() -> HTTPCookieStorage {
      SharedObjects.take(\.cookieStorage) ?? Getters.cookies(of: self)
    }
  }

  extension URLCache {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking8URLCacheC6sharedACvgZ")
    @usableFromInline static func replacedShared() -> URLCache {
      SharedObjects.take(\.cache) ?? Getters.cache(of: self)
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking8URLCacheC6sharedACvsZ")
    @usableFromInline static func replacedSetShared(_ cache: __owned URLCache) {
      guard let objects = SharedObjects.take(\.self) else {
        return unsafeBitCast((Getters.setCache.value, 0), to: SetCache.self).call(cache)
      }
      objects.cache = cache
    }
  }

  extension URLSession {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking10URLSessionC6sharedACvgZ")
    @usableFromInline static func replacedShared() -> URLSession {
      SharedObjects.take(\.session, as: US_TOOK_FORWARDER) ?? Getters.session(of: self)
    }
  }

  extension URLSessionConfiguration {
    /// Its cache is in memory, but makes a folder all the same, which must not be on the device.
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking23URLSessionConfigurationC9ephemeralACvgZ")
    @usableFromInline static func replacedEphemeral() -> URLSessionConfiguration {
      onTheMachine { Getters.ephemeral(of: self) }
    }
  }

  // A method is called as a closure is, with `self` for the closure's captures.
  private struct AddObserver {
    let call:
      (Notification.Name?, Any?, OperationQueue?, @escaping @Sendable (Notification) -> Void) ->
        any NSObjectProtocol
  }

  private struct SetCache { let call: (__owned URLCache) -> Void }

  /// The system's own.
  private enum Getters {
    struct Function: Sendable {
      let value: UInt

      init(_ symbol: String) { value = UInt(bitPattern: us_system_function(symbol)) }

      func callAsFunction<Object: AnyObject>(of type: Object.Type) -> Object {
        let object = us_call_class_method(
          UnsafeMutableRawPointer(bitPattern: value),
          unsafeBitCast(type, to: UnsafeMutableRawPointer.self), nil)
        return unsafeBitCast(object, to: Unmanaged<Object>.self).takeRetainedValue()
      }
    }

    static let center = Function("$s20FoundationEssentials18NotificationCenterC7defaultACvgZ")
    static let addObserver = Function(
      "$s20FoundationEssentials18NotificationCenterC0A0E11addObserver7forName6object5queue5usingAD16NSObjectProtocol_pAD14NSNotificationC0H0VSg_ypSgAD14OperationQueueCSgyAD0C0VYbctF"
    )
    static let defaults = Function("$s10Foundation12UserDefaultsC8standardACvgZ")
    static let makeDefaults = Function("$s10Foundation12UserDefaultsC9suiteNameACSgSSSg_tcfC")
    static let cookies = Function("$s20FoundationNetworking17HTTPCookieStorageC6sharedACvgZ")
    static let cache = Function("$s20FoundationNetworking8URLCacheC6sharedACvgZ")
    static let setCache = Function("$s20FoundationNetworking8URLCacheC6sharedACvsZ")
    static let ephemeral = Function(
      "$s20FoundationNetworking23URLSessionConfigurationC9ephemeralACvgZ")
    static let session = Function("$s20FoundationNetworking10URLSessionC6sharedACvgZ")
  }
#endif
