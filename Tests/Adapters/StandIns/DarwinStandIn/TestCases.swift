#if canImport(XCTest)
  import XCTest

  // What Apple's test cases have beyond Linux's. The bodies never run.

  public final class XCTAttachment {
    public init(contentsOfFile url: URL) {}
  }

  extension XCTestCase {
    public func add(_ attachment: XCTAttachment) {}

    // These two come from `NSObject`.

    public func value(forKey key: String) -> Any? { nil }

    public static func perform(_ selector: Any, with object: Any?) -> Unmanaged<AnyObject>? { nil }
  }
#endif
