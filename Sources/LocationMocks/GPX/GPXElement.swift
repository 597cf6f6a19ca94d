/// An element of the file that is open, and what it is to the route.
final class GPXElement {
  enum Role {
    case group, point, extensions, garminExtension, other
    case field(GPXField, isExtension: Bool)
  }

  /// A name such as `gpx:trkpt`, in lower case and split after its colon.
  final class Name: CustomStringConvertible {
    let written: String
    let prefix: String
    let local: String
    /// What it means as the child of a point.
    let field: GPXField?

    init(_ written: String) {
      let name = written.lowercased()
      let start = name.lastIndex(of: ":").map(name.index(after:)) ?? name.startIndex
      (self.written, prefix, local) = (written, String(name[..<start]), String(name[start...]))
      field = GPXField.children[local]
    }

    var description: String { written.excerpt }
  }

  let name: Name
  let line: Int
  let parent: GPXElement?
  let depth: Int
  let role: Role

  init(_ name: Name, as role: Role, line: Int, in parent: GPXElement?) {
    self.name = name
    self.role = role
    self.line = line
    self.parent = parent
    depth = (parent?.depth ?? 0) + 1
  }
}
