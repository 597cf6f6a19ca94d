import Foundation
import TimerSeams

/// A screen that shows a spinner only if loading takes longer than a moment.
@MainActor public protocol LoadingScreen: Sendable {
  /// What is on screen.
  var content: String { get }

  /// Makes a screen that loads through `api`.
  init(api: API, scheduler: any TimerScheduler)

  /// Loads the feed.
  func load() async throws
}

/// The bug: the timer is never stopped, so a quick response is covered by a spinner for good.
@MainActor public final class LateSpinnerScreen: LoadingScreen {
  /// What is on screen.
  public private(set) var content: String = ""
  private let api: API
  private let scheduler: any TimerScheduler

  /// Makes a screen that loads through `api`.
  public init(api: API, scheduler: any TimerScheduler) {
    (self.api, self.scheduler) = (api, scheduler)
  }

  /// Loads the feed.
  public func load() async throws {
    scheduler.schedule(after: .milliseconds(300), tolerance: .milliseconds(200)) {
      self.content = "spinner"
    }
    content = try await api.send("GET", "/feed")
  }
}

/// The fix: the response stops the timer.
@MainActor public final class FixedLoadingScreen: LoadingScreen {
  /// What is on screen.
  public private(set) var content: String = ""
  private let api: API
  private let scheduler: any TimerScheduler

  /// Makes a screen that loads through `api`.
  public init(api: API, scheduler: any TimerScheduler) {
    (self.api, self.scheduler) = (api, scheduler)
  }

  /// Loads the feed.
  public func load() async throws {
    let timer = scheduler.schedule(after: .milliseconds(300), tolerance: .milliseconds(200)) {
      self.content = "spinner"
    }
    defer { timer.invalidate() }
    content = try await api.send("GET", "/feed")
  }
}
