import Foundation

extension Duration {
  /// The seconds in this duration, kept from zero to a century so that no deadline overflows.
  var schedulableSeconds: TimeInterval {
    min(max(self, .zero), .seconds(3_155_760_000 as Int64)) / .seconds(1)
  }
}
