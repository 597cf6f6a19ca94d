/// A part of a value that does not count in its equality or its hash.
struct Incidental<Value: Sendable>: Hashable, Sendable {
  var value: Value

  init(_ value: Value) {
    self.value = value
  }

  static func == (_: Self, _: Self) -> Bool { true }
  func hash(into _: inout Hasher) {}
}

/// The Core Location object that a value was made from, if any.
///
/// Apple offers no initializer for a placemark or a heading, nor one that takes a location's floor.
/// Keeping the object is the only way back that loses nothing.
typealias SystemObject = Incidental<ImmutableObject?>

// Unchecked because it only ever holds a CLLocation, CLHeading or CLPlacemark, which never change.
struct ImmutableObject: @unchecked Sendable {
  let object: AnyObject
}
