/// Returns the caller's path, or in a release build only its file ID.
///
/// Every method that takes `#filePath` is inlined and passes it straight here. The optimizer then
/// drops the path, so an app's binary names no folder of the machine that built it.
@inlinable @inline(__always)
func pathInDebugBuilds(_ filePath: StaticString, else fileID: StaticString) -> StaticString {
  #if DEBUG
    filePath
  #else
    fileID
  #endif
}
