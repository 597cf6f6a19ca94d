import Combine
import Kit
import SwiftUI

@main struct HostApp: App {
  var body: some Scene { WindowGroup { Text("Host") } }
}

@MainActor final class Sync: NSObject {
  static let shared = Sync()

  private(set) var ticks = 0

  override private init() {
    super.init()
    Timer.scheduledTimer(
      timeInterval: 50, target: self, selector: #selector(tick), userInfo: nil, repeats: true)
  }

  @objc private func tick() { ticks += 1 }

  func run(_ url: URL) async throws -> String {
    UserDefaults.standard.set(try await backOff(), forKey: "synced")
    return String(decoding: try await URLSession.shared.data(from: url).0, as: UTF8.self)
  }

  func debounce() -> AnyCancellable {
    Just(1).debounce(for: 1, scheduler: DispatchQueue.main).sink { _ in }
  }
}
