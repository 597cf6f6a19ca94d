import Foundation

/// A cache that stores nothing, and keeps a server alive for as long as a session can reach it.
///
/// A session retains its configuration's cache, which Foundation allows to be subclassed.
/// Sendable because it adds only a constant.
final class ServerAnchor: URLCache, @unchecked Sendable {
  private let server: Server

  init(_ server: Server) {
    self.server = server
    super.init(memoryCapacity: 0, diskCapacity: 0, diskPath: URLCache.noDiskPath)
  }

  #if canImport(FoundationNetworking)
    // The inherited method answers from a background queue, which would reorder requests.
    override func getCachedResponse(
      for dataTask: URLSessionDataTask,
      completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
    ) {
      completionHandler(nil)
    }
  #endif
}
