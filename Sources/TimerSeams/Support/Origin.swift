/// The line of the app that scheduled something.
@usableFromInline
package struct Origin: Sendable {
  package let fileID: StaticString
  package let filePath: StaticString
  package let line: UInt

  @usableFromInline
  init(fileID: StaticString, keptPath: StaticString, line: UInt) {
    (self.fileID, self.filePath, self.line) = (fileID, keptPath, line)
  }

  /// Keeps the path in a debug build only.
  ///
  /// Every method that takes `#filePath` is inlined and passes it straight here. The optimizer then
  /// drops the path, so an app's binary names no folder of the machine that built it.
  @inlinable @inline(__always)
  init(_ fileID: StaticString, _ filePath: StaticString, _ line: UInt) {
    #if DEBUG
      self.init(fileID: fileID, keptPath: filePath, line: line)
    #else
      self.init(fileID: fileID, keptPath: fileID, line: line)
    #endif
  }
}
