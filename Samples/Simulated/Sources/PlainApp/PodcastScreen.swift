import Foundation
import Observation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension Notification.Name {
  public static let didLogOut = Self("didLogOut")
  static let didDownload = Self("didDownload")
}

/// Downloads one episode after the other, and tries again a minute after a failure.
@MainActor public final class Downloads {
  public static let shared = Downloads()

  private let wishes: AsyncStream<URL>.Continuation

  private init() {
    let (urls, wishes) = AsyncStream<URL>.makeStream()
    self.wishes = wishes
    Task {
      for await url in urls {
        while await !Self.download(url) { try await Task.sleep(for: .seconds(60)) }
      }
    }
  }

  func add(_ url: URL) { wishes.yield(url) }

  private static func download(_ url: URL) async -> Bool {
    guard let (file, _) = try? await URLSession.shared.download(from: url) else { return false }
    try? FileManager.default.removeItem(at: file)
    let known = UserDefaults.standard.stringArray(forKey: "episodes") ?? []
    UserDefaults.standard.set(known + [url.lastPathComponent], forKey: "episodes")
    NotificationCenter.default.post(name: .didDownload, object: nil)
    return true
  }
}

/// A screen as it is usually written, with nothing injected.
@available(iOS 17, macOS 14, *)
@MainActor @Observable public final class PodcastScreen {
  public private(set) var episodes = UserDefaults.standard.stringArray(forKey: "episodes") ?? []

  public init() {
    _ = NotificationCenter.default.addObserver(forName: .didDownload, object: nil, queue: .main) {
      [weak self] _ in
      MainActor.assumeIsolated { self?.reload() }
    }
    _ = NotificationCenter.default.addObserver(forName: .didLogOut, object: nil, queue: .main) {
      [weak self] _ in
      UserDefaults.standard.removeObject(forKey: "episodes")
      MainActor.assumeIsolated { self?.reload() }
    }
  }

  public func download(_ url: URL) { Downloads.shared.add(url) }

  private func reload() { episodes = UserDefaults.standard.stringArray(forKey: "episodes") ?? [] }
}
