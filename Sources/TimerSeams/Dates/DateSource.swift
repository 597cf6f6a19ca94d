import Foundation

/// Something that tells the current date.
///
/// An app passes `.system`. A test passes `timeline.dateSource`.
public protocol DateSource: Sendable {
  /// The date on the wall clock, which can jump in either direction.
  var now: Date { get }
}

/// The device's own wall clock.
public struct SystemDateSource: DateSource {
  /// Makes a source that reads `Date()`.
  public init() {}

  /// The real date.
  public var now: Date { Date() }
}

extension DateSource where Self == SystemDateSource {
  /// The device's own wall clock.
  public static var system: SystemDateSource { SystemDateSource() }
}
