import Foundation
import Testing
import TimerSeams

struct ProcessInfoTests {
  @Test func swiftTestingIsNoticed() {
    #expect(ProcessInfo.processInfo.isRunningTests)
  }

  @Test(arguments: [
    "/Applications/Xcode.app/Contents/Developer/usr/bin/xctest",
    "/usr/libexec/swift/pm/swiftpm-testing-helper", ".build/debug/AppPackageTests.xctest",
    ".build/out/Products/Debug/AppTests-test-runner",
  ])
  func runnersAreNoticed(executable: String) {
    #expect(ProcessInfo.isTestRun(executable: executable, environment: [:]))
  }

  @Test(arguments: ["XCTestConfigurationFilePath", "XCTestBundlePath", "XCTestSessionIdentifier"])
  func hostAppsAreNoticed(variable: String) {
    #expect(ProcessInfo.isTestRun(executable: "/App.app/App", environment: [variable: ""]))
  }

  @Test(arguments: ["", "/App.app/App", "/home/xctest/server", "/a.xctest/tool"])
  func otherProgramsAreNot(executable: String) {
    #expect(!ProcessInfo.isTestRun(executable: executable, environment: ["HOME": "/xctest"]))
  }
}

#if canImport(XCTest)
  import XCTest

  final class ProcessInfoXCTests: XCTestCase {
    func testXCTestIsNoticed() {
      XCTAssertTrue(ProcessInfo.processInfo.isRunningTests)
    }
  }
#endif
