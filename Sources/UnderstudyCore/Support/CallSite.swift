/// The line of the user's code that a failure points at.
package struct CallSite: Sendable, CustomStringConvertible {
  package let fileID: StaticString
  package let filePath: StaticString
  package let line: UInt

  package init(_ fileID: StaticString, _ filePath: StaticString, _ line: UInt) {
    self.fileID = fileID
    self.filePath = filePath
    self.line = line
  }

  package var description: String { Self.describe(file: "\(fileID)", line: Int(clamping: line)) }

  static func describe(file: String, line: Int) -> String {
    "\(file.split(separator: "/").last ?? ""):\(line)"
  }
}
