public protocol ImageCaching: Actor {
  init(backend: Backend)
  func image(named name: String) async -> String
}

/// The bug: a second caller also finds the cache empty while the first awaits the download.
public actor ImageCache: ImageCaching {
  private let backend: Backend
  private var images: [String: String] = [:]

  public init(backend: Backend) { self.backend = backend }

  public func image(named name: String) async -> String {
    if let image = images[name] { return image }
    let image = await backend.fetch(name)
    images[name] = image
    return image
  }
}

/// The fix: keep the download, not its result.
public actor FixedImageCache: ImageCaching {
  private let backend: Backend
  private var downloads: [String: Task<String, Never>] = [:]

  public init(backend: Backend) { self.backend = backend }

  public func image(named name: String) async -> String {
    let download = downloads[name] ?? Task { await backend.fetch(name) }
    downloads[name] = download
    return await download.value
  }
}
