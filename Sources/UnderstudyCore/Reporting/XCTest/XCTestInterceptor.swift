#if !canImport(Darwin) && canImport(XCTest)
  import XCTest

  /// Sees an XCTest's failures before the test does, where XCTest has no expected failures.
  ///
  /// Assertions, timeouts and misused expectations all call the test's `recordFailure`. Until the test
  /// ends, that slot in the method table of its class holds `Replacement`'s method. What
  /// `XCTestDiversion` does not take goes on to the class's own.
  enum XCTestInterceptor {
    private final class Unchanged: XCTestCase {}

    /// It is never made. Its method runs with the user's test as `self`.
    private final class Replacement: XCTestCase {
      override func recordFailure(
        withDescription description: String, inFile filePath: String, atLine lineNumber: Int,
        expected: Bool
      ) {
        let failure = CapturedFailure(description, filePath: filePath, line: lineNumber)
        guard !XCTestDiversion.take(failure) else { return }
        // A method is called as a closure is, with `self` in the place of the closure's context.
        let method = unsafeBitCast((original.value, self), to: Method.self)
        method.call(description, filePath, lineNumber, expected)
      }
    }

    private struct Method { let call: (String, String, Int, Bool) -> Void }

    private static let original = Locked<UInt>(0)

    /// The word that a subclass changes by overriding the method, and only then.
    private static let slot: Int? = {
      let (base, unchanged) = (
        metadataWords(of: XCTestCase.self), metadataWords(of: Unchanged.self)
      )
      let replaced = metadataWords(of: Replacement.self)
      guard base.count <= min(unchanged.count, replaced.count) else { return nil }
      let slots = base.indices.filter { base[$0] == unchanged[$0] && base[$0] != replaced[$0] }
      return slots.count == 1 ? slots[0] : nil
    }()

    /// Returns what undoes it, or nil if this toolchain's classes are laid out otherwise.
    static func install(in test: XCTestCase) -> (@Sendable () -> Void)? {
      let type = type(of: test)
      guard let slot, slot < metadataWords(of: type).count else { return nil }
      original.replace(with: metadataWords(of: type)[slot])
      metadataWords(of: type)[slot] = metadataWords(of: Replacement.self)[slot]
      return { metadataWords(of: type)[slot] = original.value }
    }
  }
#endif
