#if !canImport(Darwin) && canImport(XCTest)
  import XCTest

  extension XCTestCase {
    /// Makes the check that XCTest makes, after `invokeTest`, only for the instances that it runs itself.
    func failIfExpectationsAreUnwaited() {
      let expectations = field("_allExpectations", of: self) as? [XCTestExpectation] ?? []
      let unwaited = expectations.filter { field("_hasBeenWaitedOn", of: $0) as? Bool == false }
      guard let place = unwaited.first.flatMap({ field("creationSourceLocation", of: $0) }) else {
        return
      }
      let names = unwaited.map { "'\($0.expectationDescription)'" }.joined(separator: ", ")
      recordFailure(
        withDescription: "The test never waited for \(names).",
        inFile: field("file", of: place) as? String ?? "",
        atLine: Int(field("line", of: place) as? UInt ?? 0), expected: false)
    }
  }

  /// A stored property of XCTest's own, whatever a subclass may have under the same name.
  private func field(_ name: String, of value: Any) -> Any? {
    let mirrors = sequence(first: Mirror(reflecting: value), next: \.superclassMirror)
    return mirrors.reversed().lazy.compactMap { $0.descendant(name) }.first
  }
#endif
