/// A mistake in how a test set a mock up. The message names the cause and the fix.
struct Misuse: Error, CustomStringConvertible {
  let message: String

  var description: String { message }

  init(_ message: String) {
    self.message = message
  }

  /// The message of a `Misuse`, or the description of any other error.
  static func message(of error: any Error) -> String {
    (error as? Misuse)?.message ?? "\(error)"
  }
}
