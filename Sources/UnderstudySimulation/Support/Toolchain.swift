import Foundation

/// Where the tests run, for a message about something that does not work there.
enum Toolchain {
  static var system: String {
    #if os(macOS)
      let name = "macOS"
    #elseif os(iOS)
      let name = "iOS"
    #elseif os(Linux)
      let name = "Linux"
    #else
      let name = "an Apple platform"
    #endif
    #if arch(arm64)
      let processor = "arm64"
    #else
      let processor = "x86-64"
    #endif
    return "\(name), \(ProcessInfo.processInfo.operatingSystemVersionString), on \(processor)"
  }

  /// A program can only compare the compiler's version with others.
  static var swiftVersion: String {
    #if compiler(>=6.5)
      "6.5 or later"
    #elseif compiler(>=6.4)
      "6.4"
    #elseif compiler(>=6.3)
      "6.3"
    #elseif compiler(>=6.2)
      "6.2"
    #elseif compiler(>=6.1)
      "6.1"
    #else
      "6.0"
    #endif
  }
}
