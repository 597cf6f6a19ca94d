import Foundation
import Testing
import TimerMocks

struct XcodeSetupArticleTests {
  private let startServices = MethodStub<Void, Void>(returning: ())

  func applicationDidLaunch() {
    guard !ProcessInfo.processInfo.isRunningTests else { return }
    startServices()
  }

  @Test func launchWorkIsSkipped() {
    applicationDidLaunch()
    startServices.expectNotCalled()
  }
}
