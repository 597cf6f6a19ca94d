#if canImport(FoundationNetworking)
  /// The location of a private stored property in one of Foundation's classes. Only Linux needs
  /// this.
  ///
  /// Sendable because `sample` is only ever asked for its type.
  package struct StoredProperty: @unchecked Sendable {
    /// The property's value in the object that was passed to the initializer.
    package let sample: Any
    private let offset: Int

    /// Nil if the class has no such property. Its superclasses must have no stored properties.
    package init?(_ name: String, of object: AnyObject) {
      let type: AnyClass = type(of: object)
      let children = Array(Mirror(reflecting: object).children)
      guard fieldCount(of: type) == children.count,
        let index = children.firstIndex(where: { $0.label == name })
      else { return nil }
      (sample, offset) = (children[index].value, fieldOffset(in: type, at: index))
    }

    package func address(in object: AnyObject) -> UnsafeMutableRawPointer {
      Unmanaged.passUnretained(object).toOpaque() + offset
    }
  }

  // The runtime's entry points for reflection, which unlike `Mirror` tell where a field is.
  @_silgen_name("swift_reflectionMirror_recursiveCount")
  private func fieldCount(of type: Any.Type) -> Int

  @_silgen_name("swift_reflectionMirror_recursiveChildOffset")
  private func fieldOffset(in type: Any.Type, at index: Int) -> Int
#endif
