/// The line of the app that scheduled something.
package struct Origin: Sendable {
  package let fileID: StaticString
  package let filePath: StaticString
  package let line: UInt
}
