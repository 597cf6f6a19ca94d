import Foundation

extension UUID {
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation4UUIDVACycfC")
  #else
    @_silgen_name("$s20FoundationEssentials4UUIDVACycfC")
  #endif
  @usableFromInline static func replacedInit() -> UUID {
    World.current?.randomness.uuid() ?? RealWork.run(System.uuid.call)
  }
}

private enum System {
  struct MakeUUID { let call: @Sendable () -> UUID }

  static let uuid: MakeUUID = systemFunction(essentialsModule + "4UUIDVACycfC")
}
