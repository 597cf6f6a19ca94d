import Foundation

/// A file that a stub answers with.
struct Fixture {
  let data: Data
  let contentType: String

  init(_ url: URL) throws {
    // Data(contentsOf:) would fetch any other URL from the real network.
    guard url.isFileURL else {
      throw Misuse("\(url.absoluteString.masked) is not a file. Pass a file URL.")
    }
    guard let data = try? Data(contentsOf: url) else {
      throw Misuse("Cannot read the fixture at \(url.path). Check that it exists and is a file.")
    }
    self.data = data
    contentType = Self.types[url.pathExtension.lowercased()] ?? "application/octet-stream"
  }

  init(_ name: String, in bundle: Bundle?, near sourceFile: String) throws {
    let places = Self.places(of: name, in: bundle, near: sourceFile)
    let found = places.first { FileManager.default.fileExists(atPath: $0.path) }
    guard let url = name.hasPrefix("/") ? places.first : found else {
      throw Misuse(Self.notFound(name, at: places))
    }
    try self.init(url)
  }

  /// Where a file may be, in the order of the search.
  static func places(of name: String, in bundle: Bundle? = nil, near sourceFile: String) -> [URL] {
    if name.hasPrefix("/") { return [URL(fileURLWithPath: name)] }
    return (bundle.map(folders(in:)) ?? folders(near: sourceFile))
      .map { $0.appendingPathComponent(name) }
  }

  private static func folders(in bundle: Bundle) -> [URL] {
    let root = bundle.resourceURL ?? bundle.bundleURL
    return [root, root.appendingPathComponent("Fixtures")]
  }

  private static func folders(near sourceFile: String) -> [URL] {
    var folder = URL(fileURLWithPath: sourceFile).deletingLastPathComponent()
    var folders = [folder]
    while folder.pathComponents.count > 1 {
      folders.append(folder.appendingPathComponent("Fixtures"))
      let isRoot = ["Package.swift", ".git"].contains {
        FileManager.default.fileExists(atPath: folder.appendingPathComponent($0).path)
      }
      if isRoot { break }
      folder = folder.deletingLastPathComponent().standardized
    }
    #if !canImport(FoundationNetworking)
      // On a device the source tree is out of reach.
      folders += Bundle.allBundles.filter { $0.bundlePath.hasSuffix(".xctest") }
        .flatMap(Self.folders(in:))
    #endif
    return folders
  }

  private static func notFound(_ name: String, at places: [URL]) -> String {
    let wanted = places.first?.lastPathComponent ?? name
    let neighbours = places.flatMap { place in
      (try? FileManager.default.contentsOfDirectory(atPath: place.deletingLastPathComponent().path))
        ?? []
    }
    let nearest = neighbours.sorted().first {
      $0.hasPrefix(wanted + ".") || editDistance($0.lowercased(), wanted.lowercased()) <= 2
    }
    return Wording.paragraphs(
      "There is no fixture named \(name.quoted).",
      "Looked for:\n" + Wording.list(places.map(\.path), numbered: false),
      nearest.map { "Did you mean \($0.quoted)?" }
        ?? "Add the file to one of these folders, or pass the bundle that holds it.")
  }

  private static let types = [
    "json": "application/json", "xml": "application/xml", "html": "text/html", "htm": "text/html",
    "txt": "text/plain", "csv": "text/csv", "css": "text/css", "js": "text/javascript",
    "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif",
    "svg": "image/svg+xml", "webp": "image/webp", "heic": "image/heic", "pdf": "application/pdf",
    "zip": "application/zip", "mp3": "audio/mpeg", "mp4": "video/mp4",
  ]
}
