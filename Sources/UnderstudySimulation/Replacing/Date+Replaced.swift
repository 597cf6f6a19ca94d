import Foundation

extension Date {
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation4DateVACycfC")
  #else
    @_silgen_name("$s20FoundationEssentials4DateVACycfC")
  #endif
  @usableFromInline static func replacedInit() -> Date { nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation4DateV3nowACvgZ")
  #else
    @_silgen_name("$s20FoundationEssentials4DateV3nowACvgZ")
  #endif
  @usableFromInline static func replacedNow() -> Date { nowWhereverCalled }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation4DateV20timeIntervalSinceNowACSd_tcfC")
  #else
    @_silgen_name("$s20FoundationEssentials4DateV20timeIntervalSinceNowACSd_tcfC")
  #endif
  @usableFromInline static func replacedInit(sinceNow seconds: TimeInterval) -> Date {
    nowWhereverCalled + seconds
  }

  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation4DateV20timeIntervalSinceNowSdvg")
  #else
    @_silgen_name("$s20FoundationEssentials4DateV20timeIntervalSinceNowSdvg")
  #endif
  @usableFromInline func replacedTimeIntervalSinceNow() -> TimeInterval {
    timeIntervalSince(Self.nowWhereverCalled)
  }

  private static var nowWhereverCalled: Date { World.current?.timeline.now ?? System.date.call() }
}

extension UUID {
  @inline(never) @_semantics("optimize.no.crossmodule")
  #if canImport(Darwin)
    @_silgen_name("$s10Foundation4UUIDVACycfC")
  #else
    @_silgen_name("$s20FoundationEssentials4UUIDVACycfC")
  #endif
  @usableFromInline static func replacedInit() -> UUID {
    World.current?.seededUUID() ?? RealWork.run(System.uuid.call)
  }
}

private enum System {
  struct MakeDate { let call: @Sendable () -> Date }
  struct MakeUUID { let call: @Sendable () -> UUID }

  #if canImport(Darwin)
    private static let module = "$s10Foundation"
  #else
    private static let module = "$s20FoundationEssentials"
  #endif
  static let date: MakeDate = systemFunction(module + "4DateVACycfC")
  static let uuid: MakeUUID = systemFunction(module + "4UUIDVACycfC")
}
