import Foundation

/// The root of the checkout.
package let packageRoot: URL = URL(fileURLWithPath: #filePath).resolvingSymlinksInPath()
  .deletingLastPathComponent().deletingLastPathComponent().deletingLastPathComponent()

/// A public data file in the folder `shared` beside the checkout, or nil if it is not there.
package func sharedFile(_ path: String) -> URL? {
  let url = packageRoot.deletingLastPathComponent().appendingPathComponent("shared/\(path)")
  return FileManager.default.fileExists(atPath: url.path) ? url : nil
}

extension String {
  /// Unlike `data(using:)` on Linux with Swift 6.0, this also knows the Western code pages.
  package func saved(as encoding: Encoding) -> Data? {
    data(using: encoding) ?? NSString(string: self).data(using: encoding.rawValue)
  }
}
