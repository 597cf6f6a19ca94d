// Makes Linux's XCTest send the messages that Apple's sends.

import CUnderstudySimulation
import Foundation
import XCTest

@_silgen_name("swizzling_did_make_expectation")
public func didMake(_ expectation: XCTestExpectation) {
  send(.makeExpectation, to: expectation) { $0.result = $0.receiver }
}

/// Runs an `async` test. On Apple's systems the test's own code starts the task, and XCTest waits for it.
@_silgen_name("swizzling_await")
public func runAndWait(_ test: @escaping () async throws -> Void) throws {
  /// Sendable because the task is the only user of it until the expectation is fulfilled.
  final class Run: @unchecked Sendable {
    var test: (() async throws -> Void)?
    var error: (any Error)?
  }
  let (run, ended) = (Run(), XCTestExpectation())
  run.test = test
  Task {
    do { try await run.test?() } catch { run.error = error }
    ended.fulfill()
  }
  _ = XCTWaiter().wait(for: [ended], timeout: 30 * 86_400)
  if let error = run.error { throw error }
}

extension XCTestExpectation {
  @_silgen_name("$s6XCTest0A11ExpectationC7fulfill_4lineys12StaticStringV_SitF")
  public final func swizzledFulfill(_ file: StaticString, _ line: Int) {
    struct Fulfilling { let call: (StaticString, Int) -> Void }
    send(.fulfill, to: self) { _ in
      (original("$s6XCTest0A11ExpectationC7fulfill_4lineys12StaticStringV_SitF", of: self)
        as Fulfilling).call(file, line)
    }
  }
}

// Linux's own `XCTWaiter.fulfillment(of:)` calls `wait` on a new thread, as an older Xcode's does.
extension XCTWaiter {
  @_silgen_name(
    "$s6XCTest9XCTWaiterC4wait3for7timeout12enforceOrder4file4lineAC6ResultOSayAA0A11ExpectationCG_SdSbs12StaticStringVSitF"
  )
  public final func swizzledWait(
    _ all: [XCTestExpectation], _ seconds: Double, _ isOrdered: Bool, _ file: StaticString,
    _ line: Int
  ) -> Result {
    struct Waiting { let call: ([XCTestExpectation], Double, Bool, StaticString, Int) -> Result }
    let symbol =
      "$s6XCTest9XCTWaiterC4wait3for7timeout12enforceOrder4file4lineAC6ResultOSayAA0A11ExpectationCG_SdSbs12StaticStringVSitF"
    var result = Result.interrupted
    send(.awaitExpectations, to: self, NSArray(array: all), seconds: seconds) {
      result = (original(symbol, of: self) as Waiting).call(all, $0.seconds, isOrdered, file, line)
    }
    return result
  }

  @_silgen_name(
    "$s6XCTest9XCTWaiterC4wait3for7timeout12enforceOrder4file4lineAC6ResultOSayAA0A11ExpectationCG_SdSbs12StaticStringVSitFZ"
  )
  public static func swizzledWait(
    _ all: [XCTestExpectation], _ seconds: Double, _ isOrdered: Bool, _ file: StaticString,
    _ line: Int
  ) -> Result {
    XCTWaiter().swizzledWait(all, seconds, isOrdered, file, line)
  }
}

extension XCTestCase {
  @_silgen_name(
    "$s6XCTest0A4CaseC4wait3for7timeout12enforceOrder4file4lineySayAA0A11ExpectationCG_SdSbs12StaticStringVSitF"
  )
  public final func swizzledWait(
    _ all: [XCTestExpectation], _ seconds: Double, _ isOrdered: Bool, _ file: StaticString,
    _ line: Int
  ) {
    _ = XCTWaiter(delegate: self).swizzledWait(all, seconds, isOrdered, file, line)
  }

  @_silgen_name(
    "$s6XCTest0A4CaseC19waitForExpectations7timeout4file4line7handlerySd_s12StaticStringVSiys5Error_pSgcSgtF"
  )
  public final func swizzledWaitForAll(
    _ seconds: Double, _ file: StaticString, _ line: Int, _ handler: XCWaitCompletionHandler?
  ) {
    struct Waiting { let call: (Double, StaticString, Int, XCWaitCompletionHandler?) -> Void }
    let mirrors = sequence(first: Mirror(reflecting: self), next: \.superclassMirror)
    let all =
      mirrors.lazy.compactMap { $0.descendant("_allExpectations") as? [XCTestExpectation] }
      .first ?? []
    let symbol =
      "$s6XCTest0A4CaseC19waitForExpectations7timeout4file4line7handlerySd_s12StaticStringVSiys5Error_pSgcSgtF"
    send(.awaitExpectations, to: self, NSArray(array: all), seconds: seconds) {
      (original(symbol, of: self) as Waiting).call($0.seconds, file, line, handler)
    }
  }

  /// This one takes the way of Xcode 26, through a method with a completion handler.
  @_silgen_name(
    "$s6XCTest0A4CaseC11fulfillment2of7timeout12enforceOrder4file4lineySayAA0A11ExpectationCG_SdSbs12StaticStringVSitYaF"
  )
  nonisolated(nonsending) public final func swizzledFulfillment(
    _ all: [XCTestExpectation], _ seconds: Double, _ isOrdered: Bool, _: StaticString, _: Int
  ) async {
    nonisolated(unsafe) let waiter = XCTWaiter(delegate: self)
    await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
      let completion: @convention(block) (Int) -> Void = { _ in done.resume() }
      withExtendedLifetime(completion) {
        _ = send(
          .awaitExpectationsAsync, to: waiter, NSArray(array: all),
          flag: isOrdered, third: unsafeBitCast(completion, to: UnsafeMutableRawPointer.self),
          seconds: seconds
        ) { _ in
          Thread {
            _ = waiter.wait(for: all, timeout: seconds, enforceOrder: isOrdered)
            done.resume()
          }.start()
        }
      }
    }
  }

  @_silgen_name(
    "$s6XCTest0A4CaseC11expectation15forNotification6object18notificationCenter4file4line7handlerAA0A11ExpectationC10Foundation14NSNotificationC4NameV_ypSg0M10Essentials0eH0Cs12StaticStringVSiSbAM0E0VYbcSgtF"
  )
  public final func swizzledExpect(
    _ name: Notification.Name, _ object: Any?, _ center: NotificationCenter, _ file: StaticString,
    _ line: Int, _ handler: XCTNSNotificationExpectation.Handler?
  ) -> XCTestExpectation {
    struct Expecting {
      let call:
        (
          Notification.Name, Any?, NotificationCenter, StaticString, Int,
          XCTNSNotificationExpectation.Handler?
        ) -> XCTestExpectation
    }
    let symbol =
      "$s6XCTest0A4CaseC11expectation15forNotification6object18notificationCenter4file4line7handlerAA0A11ExpectationC10Foundation14NSNotificationC4NameV_ypSg0M10Essentials0eH0Cs12StaticStringVSiSbAM0E0VYbcSgtF"
    // Here the test has asked for the default center. Apple's XCTest asks itself, and gets the real one.
    let center = center === NotificationCenter.default ? outside { .default } : center
    var made: XCTestExpectation?
    send(.expectNotification, to: self, third: Unmanaged.passUnretained(center).toOpaque()) {
      let given = Unmanaged<NotificationCenter>.fromOpaque($0.third).takeUnretainedValue()
      made = (original(symbol, of: self) as Expecting).call(
        name, object, given, file, line, handler)
    }
    return made ?? XCTestExpectation()
  }
}
