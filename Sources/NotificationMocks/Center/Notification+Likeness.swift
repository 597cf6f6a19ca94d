import Foundation

extension Notification {
  /// Tells a post from one that an observer makes in answer, as far as their values can be compared.
  func isAlike(_ other: Notification) -> Bool {
    guard name == other.name else { return false }
    #if canImport(Darwin)
      // Bridging changes the values, but the first observer added is also the first one called.
      return true
    #else
      func outline(_ value: Any?) -> AnyHashable? {
        guard let value else { return nil }
        if type(of: value) is AnyClass { return ObjectIdentifier(value as AnyObject) }
        // A value that is unequal to itself, such as NaN, says nothing.
        return (value as? AnyHashable).flatMap { $0 == $0 ? $0 : nil }
      }
      return outline(object) == outline(other.object)
        && userInfo?.mapValues(outline) == other.userInfo?.mapValues(outline)
    #endif
  }
}
