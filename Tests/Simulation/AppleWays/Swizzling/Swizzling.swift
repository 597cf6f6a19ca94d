// Stands in for Objective-C: each method sends the message that its swizzled twin sends on Apple's
// systems. Those of Dispatch are C functions there, which the app calls itself.

import CUnderstudySimulation
import Foundation
import FoundationNetworking

extension DispatchGroup {
  @_silgen_name("$s8Dispatch0A5GroupC5leaveyyF")
  public final func swizzledLeave() {
    us_dispatch.leave(system)
  }

}

extension DispatchQueue {
  @_silgen_name("$s8Dispatch0A5QueueC4sync7executeyyyXE_tF")
  public final func swizzledSync(_ work: () -> Void) {
    sync(flags: [], execute: work)
  }

}

extension DispatchObject {
  fileprivate var system: UnsafeMutableRawPointer? {
    Unmanaged.passUnretained(self).toOpaque().load(
      fromByteOffset: 16, as: UnsafeMutableRawPointer?.self)
  }

  @_silgen_name("$s8Dispatch0A6ObjectC6resumeyyF")
  public final func swizzledResume() {
    us_dispatch.resume(system)
  }

  @_silgen_name("$s8Dispatch0A6ObjectC7suspendyyF")
  public final func swizzledSuspend() {
    us_dispatch.suspend(system)
  }

  @_silgen_name("$s8Dispatch0A6ObjectC8activateyyF")
  public final func swizzledActivate() {
    us_dispatch.activate(system)
  }

}

extension NSLock {
  @_silgen_name("$s10Foundation6NSLockC4lockyyF")
  public final func swizzledLock() {
    send(.takeLock, to: self) { _ in
      (original("$s10Foundation6NSLockC4lockyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation6NSLockC6unlockyyF")
  public final func swizzledUnlock() {
    send(.unlock, to: self) { _ in
      (original("$s10Foundation6NSLockC6unlockyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation6NSLockC3trySbyF")
  public final func swizzledTry() -> Bool {
    send(.tryLock, to: self) {
      $0.isTrue = (original("$s10Foundation6NSLockC3trySbyF", of: self) as Asking).call()
    }.isTrue
  }

  @_silgen_name("$s10Foundation6NSLockC4lock6beforeSb0A10Essentials4DateV_tF")
  public final func swizzledLock(_ date: Date) -> Bool {
    send(
      .takeLock, "untilDate:", to: self,
      NSDate(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate)
    ) {
      $0.isTrue =
        (original("$s10Foundation6NSLockC4lock6beforeSb0A10Essentials4DateV_tF", of: self)
        as Waiting).call(date)
    }.isTrue
  }

}

extension NSRecursiveLock {
  @_silgen_name("$s10Foundation15NSRecursiveLockC4lockyyF")
  public final func swizzledLock() {
    send(.takeLock, to: self) { _ in
      (original("$s10Foundation15NSRecursiveLockC4lockyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation15NSRecursiveLockC6unlockyyF")
  public final func swizzledUnlock() {
    send(.unlock, to: self) { _ in
      (original("$s10Foundation15NSRecursiveLockC6unlockyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation15NSRecursiveLockC4lock6beforeSb0A10Essentials4DateV_tF")
  public final func swizzledLock(_ date: Date) -> Bool {
    send(
      .takeLock, "untilDate:", to: self,
      NSDate(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate)
    ) {
      $0.isTrue =
        (original("$s10Foundation15NSRecursiveLockC4lock6beforeSb0A10Essentials4DateV_tF", of: self)
        as Waiting).call(date)
    }.isTrue
  }

}

extension NSCondition {
  @_silgen_name("$s10Foundation11NSConditionC4lockyyF")
  public final func swizzledLock() {
    send(.takeLock, to: self) { _ in
      (original("$s10Foundation11NSConditionC4lockyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation11NSConditionC6unlockyyF")
  public final func swizzledUnlock() {
    send(.unlock, to: self) { _ in
      (original("$s10Foundation11NSConditionC6unlockyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation11NSConditionC4waityyF")
  public final func swizzledWait() {
    send(.awaitSignal, to: self) { _ in
      (original("$s10Foundation11NSConditionC4waityyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation11NSConditionC4wait5untilSb0A10Essentials4DateV_tF")
  public final func swizzledWait(_ date: Date) -> Bool {
    send(
      .awaitSignal, "untilDate:", to: self,
      NSDate(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate)
    ) {
      $0.isTrue =
        (original("$s10Foundation11NSConditionC4wait5untilSb0A10Essentials4DateV_tF", of: self)
        as Waiting).call(date)
    }.isTrue
  }

  @_silgen_name("$s10Foundation11NSConditionC6signalyyF")
  public final func swizzledSignal() {
    send(.signal, to: self) { _ in
      (original("$s10Foundation11NSConditionC6signalyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation11NSConditionC9broadcastyyF")
  public final func swizzledBroadcast() {
    send(.broadcast, to: self) { _ in
      (original("$s10Foundation11NSConditionC9broadcastyyF", of: self) as Plain).call()
    }
  }

}

extension RunLoop {
  @_silgen_name("$s10Foundation7RunLoopC3add_7forModeyAA5TimerC_AC0F0VtF")
  public final func swizzledAdd(_ timer: Timer, _ mode: Mode) {
    struct Adding { let call: (Timer, Mode) -> Void }
    send(.addTimer, to: self, timer) { _ in
      (original("$s10Foundation7RunLoopC3add_7forModeyAA5TimerC_AC0F0VtF", of: self) as Adding)
        .call(timer, mode)
    }
  }

  @_silgen_name("$s10Foundation7RunLoopC3run5untily0A10Essentials4DateV_tF")
  public final func swizzledRun(_ date: Date) {
    send(
      .runUntil, to: self,
      NSDate(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate)
    ) { _ in
      _ =
        (original("$s10Foundation7RunLoopC3run5untily0A10Essentials4DateV_tF", of: self) as Waiting)
        .call(date)
    }
  }

  @_silgen_name("$s10Foundation7RunLoopC3run4mode6beforeSbAC4ModeV_0A10Essentials4DateVtF")
  public final func swizzledRun(_ mode: Mode, _ date: Date) -> Bool {
    struct Running { let call: (Mode, Date) -> Bool }
    return send(
      .runOnce, to: self, self,
      NSDate(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate)
    ) {
      $0.isTrue =
        (original(
          "$s10Foundation7RunLoopC3run4mode6beforeSbAC4ModeV_0A10Essentials4DateVtF", of: self)
        as Running).call(mode, date)
    }.isTrue
  }

  @_silgen_name("$s10Foundation7RunLoopC7performyyyyYbcF")
  public final func swizzledPerform(_ work: @escaping @Sendable () -> Void) {
    let block: @convention(block) () -> Void = work
    withExtendedLifetime(block) {
      _ = send(.perform, to: self, block: unsafeBitCast(block, to: UnsafeMutableRawPointer.self)) {
        _ in perform(inModes: [.default], block: work)
      }
    }
  }

}

extension Timer {
  @_silgen_name(
    "$s10Foundation5TimerC09scheduledB016withTimeInterval7repeats5blockACSd_SbyACYbctFZ")
  public static func swizzledSchedule(
    _ seconds: Double, _ repeats: Bool, _ block: @escaping @Sendable (Timer) -> Void
  ) -> Timer {
    let timer = Timer(fire: Date() + seconds, interval: seconds, repeats: repeats, block: block)
    send(.scheduleTimer, to: timer, seconds: seconds) { message in
      message.result = Unmanaged.passUnretained(timer).toOpaque()
      if us_this_thread().pointee.outside == 0 { RunLoop.current.add(timer, forMode: .default) }
    }
    return timer
  }

  @_silgen_name("$s10Foundation5TimerC12timeInterval7repeats5blockACSd_SbyACYbctcfC")
  public static func swizzledMake(
    _ seconds: Double, _ repeats: Bool, _ block: __owned @escaping @Sendable (Timer) -> Void
  ) -> Timer {
    let timer = Timer(fire: Date() + seconds, interval: seconds, repeats: repeats, block: block)
    send(.makeTimer, to: timer, seconds: seconds) {
      $0.result = Unmanaged.passUnretained(timer).toOpaque()
    }
    return timer
  }

}

extension Thread {
  @_silgen_name("$s10Foundation6ThreadC5sleep15forTimeIntervalySd_tFZ")
  public static func swizzledSleep(_ seconds: Double) {
    struct Sleeping { let call: (Double) -> Void }
    send(.sleepFor, to: NSObject(), seconds: seconds) { _ in
      (original("$s10Foundation6ThreadC5sleep15forTimeIntervalySd_tFZ", of: NSObject()) as Sleeping)
        .call(seconds)
    }
  }

  @_silgen_name("$s10Foundation6ThreadC09detachNewB0yyyyYbcFZ")
  public static func swizzledDetach(_ work: @escaping @Sendable () -> Void) {
    send(.staysReal, "+detachNewThreadWithBlock:", of: "NSThread", to: NSObject()) { _ in
      Thread(block: work).start()
    }
  }

}

extension OperationQueue {
  @_silgen_name("$s10Foundation14OperationQueueC03addB0yyyyYbcF")
  public final func swizzledAdd(_ work: @escaping @Sendable () -> Void) {
    let block: @convention(block) () -> Void = work
    withExtendedLifetime(block) {
      _ = send(.addBlock, to: self, block: unsafeBitCast(block, to: UnsafeMutableRawPointer.self)) {
        _ in addOperations([BlockOperation(block: work)], waitUntilFinished: false)
      }
    }
  }

  @_silgen_name("$s10Foundation14OperationQueueC33waitUntilAllOperationsAreFinishedyyF")
  public final func swizzledWait() {
    send(.awaitOperations, to: self) { _ in
      (original("$s10Foundation14OperationQueueC33waitUntilAllOperationsAreFinishedyyF", of: self)
        as Plain).call()
    }
  }

}

extension Operation {
  @_silgen_name("$s10Foundation9OperationC17waitUntilFinishedyyF")
  public final func swizzledWait() {
    send(.awaitOperations, to: self) { _ in
      (original("$s10Foundation9OperationC17waitUntilFinishedyyF", of: self) as Plain).call()
    }
  }

  @_silgen_name("$s10Foundation9OperationC5startyyF")
  public final func swizzledStart() {
    send(.startOperation, to: self) { _ in
      (original("$s10Foundation9OperationC5startyyF", of: self) as Plain).call()
    }
  }

}

extension URLSession {
  @_silgen_name("$s20FoundationNetworking10URLSessionC13configurationAcA0C13ConfigurationC_tcfC")
  public static func swizzledMake(_ configuration: __owned URLSessionConfiguration) -> URLSession {
    // Linux makes the protocols of a session with a cache on a thread that knows no sender. Only the
    // simulation's own cache, which takes the place of the shared one, answers on the caller's thread.
    let isShared = [URLCache.shared, outside { .shared }].contains { $0 === configuration.urlCache }
    if !isShared || us_context() == nil { configuration.urlCache = nil }
    var made: URLSession?
    let message = send(.makeSession, to: configuration, configuration) { _ in
      made = URLSession(configuration: configuration, delegate: nil, delegateQueue: nil)
    }
    return made ?? Unmanaged<URLSession>.fromOpaque(message.result).takeUnretainedValue()
  }

}

extension ProcessInfo {
  @_silgen_name("$s20FoundationEssentials11ProcessInfoC12systemUptimeSdvg")
  public final func swizzledUptime() -> Double {
    struct Reading { let call: () -> Double }
    return send(.uptime, to: self) {
      $0.seconds =
        (original("$s20FoundationEssentials11ProcessInfoC12systemUptimeSdvg", of: self) as Reading)
        .call()
    }.seconds
  }

}

struct Plain { let call: () -> Void }
private struct Asking { let call: () -> Bool }
private struct Waiting { let call: (Date) -> Bool }

/// A method is called as a closure is, with `self` for the closure's captures.
func original<Holder>(_ symbol: String, of object: AnyObject) -> Holder {
  unsafeBitCast((us_system_function(symbol), object), to: Holder.self)
}

/// Does what a library would do, which no simulation sees.
func outside<Value>(_ work: () -> Value) -> Value {
  us_this_thread().pointee.outside += 1
  defer { us_this_thread().pointee.outside -= 1 }
  return work()
}

extension us_message {
  fileprivate var isTrue: Bool {
    get { result != nil }
    set { result = UnsafeMutableRawPointer(bitPattern: newValue ? 1 : 0) }
  }
}

@discardableResult
func send(
  _ purpose: us_purpose, _ selector: StaticString = "method", of type: StaticString = "NSObject",
  to receiver: AnyObject, _ first: AnyObject? = nil, _ second: AnyObject? = nil,
  flag: Bool = false, third: UnsafeMutableRawPointer? = nil,
  block: UnsafeMutableRawPointer? = nil, seconds: Double = 0, original: (inout us_message) -> Void
) -> us_message {
  struct Original { let call: (inout us_message) -> Void }
  let pointers = [receiver, first, second].map {
    $0.map { Unmanaged.passUnretained($0).toOpaque() }
  }
  let texts = [type, selector].map {
    UnsafeRawPointer($0.utf8Start).assumingMemoryBound(to: CChar.self)
  }
  defer { withExtendedLifetime((receiver, first, second)) {} }
  return withoutActuallyEscaping(original) { original in
    var original = Original(call: original)
    return withUnsafeMutablePointer(to: &original) { method in
      var message = us_message(
        purpose: purpose, class_name: texts[0], selector: texts[1], receiver: pointers[0],
        first: block ?? pointers[1], second: flag ? .init(bitPattern: 1) : pointers[2],
        third: third, fourth: nil, fifth: nil, seconds: seconds,
        result: nil,
        call_original: {
          $0.pointee.method.assumingMemoryBound(to: Original.self).pointee.call(&$0.pointee)
        }, method: method)
      if !us_offer(&message, true) { method.pointee.call(&message) }
      return message
    }
  }
}
