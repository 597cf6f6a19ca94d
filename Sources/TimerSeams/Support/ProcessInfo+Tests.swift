import Foundation

extension ProcessInfo {
  /// Whether this process runs tests: XCTest or Swift Testing, from Xcode or SwiftPM.
  ///
  /// Use it to skip launch work in an app that hosts unit tests. It is `false` in an app that a UI
  /// test drives, since those tests run in another process.
  public var isRunningTests: Bool {
    Self.isTestRun(executable: arguments.first ?? "", environment: environment)
  }

  package static func isTestRun(executable: String, environment: [String: String]) -> Bool {
    // Xcode sets these for both frameworks. Which ones depends on its version, and some are empty.
    let xcodeVariables = [
      "XCTestConfigurationFilePath", "XCTestBundlePath", "XCTestSessionIdentifier",
    ]
    if xcodeVariables.contains(where: { environment[$0] != nil }) { return true }

    // SwiftPM uses a runner on macOS, and builds the tests into an executable elsewhere.
    let name = executable.split(separator: "/").last ?? ""
    return name == "xctest" || name == "swiftpm-testing-helper"
      || name.hasSuffix(".xctest") || name.hasSuffix("-test-runner")
  }
}
