import Foundation

/// The folder that holds the pictures of this process, in the system's temporary directory.
enum PictureFolder {
  private static let url = FileManager.default.temporaryDirectory.appendingPathComponent(
    "Understudy-\(UUID().uuidString.prefix(8))")
  /// How often each name was used, since the cases of a parameterized test share theirs.
  private static let counts = Locked<[String: Int]>([:])

  /// Writes a picture and prints its path. Call it as real work.
  static func save(_ picture: String, of test: String, seed: UInt64) -> URL? {
    let words = test.split { !($0.isASCII && ($0.isLetter || $0.isNumber)) }
    let name = "\(words.joined(separator: "-").suffix(150))-\(seed)"
    let count = counts.withLock { counts in
      counts[name, default: 0] += 1
      return counts[name, default: 0]
    }
    let file = url.appendingPathComponent(count == 1 ? "\(name).svg" : "\(name)-\(count).svg")
    do {
      try FileManager.default.createDirectory(
        at: url, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
      try Data(picture.utf8).write(to: file)
    } catch {
      printNote("the picture of \(test) could not be written: \(error.localizedDescription)")
      return nil
    }
    printNote("a picture of the run in which \(test) failed is at \(file.path)")
    return file
  }
}
