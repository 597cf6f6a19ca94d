#if canImport(FoundationNetworking)
  import CUnderstudySimulation
  import Foundation

  // Outside a simulation too, since a library may keep the session in a static.
  extension URLSessionConfiguration {
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking23URLSessionConfigurationC7defaultACvgZ")
    @usableFromInline static func replacedDefault() -> URLSessionConfiguration {
      prepared("7default")
    }

    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking23URLSessionConfigurationC9ephemeralACvgZ")
    @usableFromInline static func replacedEphemeral() -> URLSessionConfiguration {
      prepared("9ephemeral")
    }

    private static func prepared(_ name: String) -> URLSessionConfiguration {
      let getter = us_system_function(
        "$s20FoundationNetworking23URLSessionConfigurationC\(name)ACvgZ")
      let made = us_call_class_getter(getter, unsafeBitCast(self, to: UnsafeMutableRawPointer.self))
      let configuration = unsafeBitCast(made, to: Unmanaged<Self>.self).takeRetainedValue()
      SimulatedSessions.prepare(configuration)
      return configuration
    }
  }
#endif
