// `.ci/apple` adds this file to each module, where its declarations hide those of Linux.

@_exported import DarwinStandIn
import Foundation
// Apple's Foundation is one module.
@_exported import FoundationNetworking
@_exported import FoundationXML
@_exported import ObjectiveC

// Apple's SDKs forbid these in asynchronous code. The bodies never run.

extension DispatchSemaphore {
  @available(*, noasync) func wait() {}
  @available(*, noasync) func wait(timeout: DispatchTime) -> DispatchTimeoutResult { .success }
}

extension DispatchGroup {
  @available(*, noasync) func wait() {}
  @available(*, noasync) func wait(timeout: DispatchTime) -> DispatchTimeoutResult { .success }
}

extension Thread {
  @available(*, noasync) static var isMainThread: Bool { true }
  @available(*, noasync) static var current: Thread { Thread() }
  @available(*, noasync) static func sleep(forTimeInterval: TimeInterval) {}
}

extension RunLoop {
  @available(*, noasync) static var current: RunLoop { .main }
  @available(*, noasync) func run(until: Date) {}
  @available(*, noasync) func run(mode: Mode, before: Date) -> Bool { true }
}

extension NSCondition {
  @available(*, noasync) func wait() {}
}

// Apple's SDKs have these, or have them in another form.

public typealias NotificationCenter = DarwinStandIn.NotificationCenter

final class CFRunLoop {}
typealias CFArray = [String]

// swift-format-ignore: AlwaysUseLowerCamelCase
func CFRunLoopPerformBlock(_ loop: CFRunLoop?, _ mode: Any?, _ block: (() -> Void)?) {}

// swift-format-ignore: AlwaysUseLowerCamelCase
func CFRunLoopWakeUp(_ loop: CFRunLoop?) {}

extension RunLoop {
  func getCFRunLoop() -> CFRunLoop { CFRunLoop() }
}

func autoreleasepool<Result>(invoking body: () throws -> Result) rethrows -> Result { try body() }

// swift-format-ignore: AlwaysUseLowerCamelCase
func NSSelectorFromString(_ name: String) -> ObjectiveC.Selector { sel_registerName(name) }

extension NSObject {
  func responds(to selector: ObjectiveC.Selector?) -> Bool { true }
  func value(forKey key: String) -> Any? { nil }
  func setValue(_ value: Any?, forKey key: String) {}
  func willChangeValue(forKey key: String) {}
  func didChangeValue(forKey key: String) {}
}

extension Timer {
  static func scheduledTimer(
    timeInterval: TimeInterval, target: Any, selector: ObjectiveC.Selector, userInfo: Any?,
    repeats: Bool
  ) -> Timer { Timer(timeInterval: 1, repeats: false) { _ in } }
}

extension URLSessionConfiguration {
  var waitsForConnectivity: Bool { false }
}

extension URL {
  static var documentsDirectory: URL { homeDirectory }
  static var libraryDirectory: URL { homeDirectory }
  static var cachesDirectory: URL { homeDirectory }
  static var applicationSupportDirectory: URL { homeDirectory }
}

extension URLProtocol {
  @discardableResult static func registerClass(_ protocolClass: AnyClass) -> Bool { true }
}

// swift-format-ignore
struct Dl_info {
  var dli_fname, dli_sname: UnsafePointer<CChar>!
  var dli_fbase, dli_saddr: UnsafeMutableRawPointer!
}

func dladdr(_ address: UnsafeRawPointer?, _ info: UnsafeMutablePointer<Dl_info>?) -> Int32 { 0 }

// swift-format-ignore: AlwaysUseLowerCamelCase
let SOCK_STREAM: Int32 = 1

#if os(tvOS) || os(watchOS) || os(visionOS)
  import CoreLocation

  // The real methods are optional, and these platforms lack some.
  extension CLLocationManagerDelegate {
    func locationManager(_: CLLocationManager, didUpdateHeading: CLHeading) {}
    func locationManager(_: CLLocationManager, didStartMonitoringFor: CLRegion) {}
    func locationManager(_: CLLocationManager, monitoringDidFailFor: CLRegion?, withError: Error) {}
    func locationManager(_: CLLocationManager, didEnterRegion: CLRegion) {}
    func locationManager(_: CLLocationManager, didExitRegion: CLRegion) {}
    func locationManager(_: CLLocationManager, didDetermineState: CLRegionState, for: CLRegion) {}
  }
#endif
