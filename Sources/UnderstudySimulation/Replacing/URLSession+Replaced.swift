#if canImport(FoundationNetworking)
  import CUnderstudySimulation
  import Foundation

  extension URLSession {
    /// A session of its own keeps a simulation's callbacks from queueing behind another test's.
    @inline(never) @_semantics("optimize.no.crossmodule")
    @_silgen_name("$s20FoundationNetworking10URLSessionC6sharedACvgZ")
    @usableFromInline static func replacedShared() -> URLSession {
      World.current?.timeline.participant { SharedSession() }.session
        ?? systemValue(of: self, from: "10URLSessionC6shared")
    }
  }

  private final class SharedSession: TimelineParticipant {
    let session: URLSession

    init() {
      let configuration = URLSessionConfiguration.default
      configuration.urlCache = nil
      session = URLSession(configuration: configuration)
    }

    func reconcile() {}
  }

  private func systemValue<Object: AnyObject>(of type: Object.Type, from name: String) -> Object {
    let getter = us_system_function("$s20FoundationNetworking\(name)ACvgZ")
    let value = us_call_class_getter(getter, unsafeBitCast(type, to: UnsafeMutableRawPointer.self))
    return unsafeBitCast(value, to: Unmanaged<Object>.self).takeRetainedValue()
  }
#endif
