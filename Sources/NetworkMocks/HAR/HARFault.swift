import Foundation

/// What is wrong with one field of an entry.
struct HARFault: Error {
  let field: String?
  let problem: String

  init(_ field: String?, _ problem: String) {
    self.field = field
    self.problem = problem
  }

  /// Nil for an error that is about the file's syntax, and not about a field.
  init?(_ error: any Error) {
    switch error {
    case let fault as HARFault: self = fault
    case DecodingError.typeMismatch(let type, let context):
      let expected =
        type == String.self
        ? "a string" : type == Double.self ? "a number" : type == Bool.self ? "true or false" : nil
      let container = "\(type)".hasPrefix("Array") ? "a list" : "an object"
      self.init(at: context.codingPath, "It is not \(expected ?? container).")
    case DecodingError.valueNotFound(_, let context):
      self.init(at: context.codingPath, "It is null.")
    default: return nil
    }
  }

  /// Runs `body`, and blames a field for the `Misuse` that it throws.
  static func blaming<Value>(_ field: String, _ body: () throws -> Value) throws -> Value {
    do { return try body() } catch let misuse as Misuse { throw HARFault(field, misuse.message) }
  }

  func error(in file: URL, entry: Int) -> HARError {
    HARError(file, entry: entry, field: field, problem)
  }

  /// The path begins with `log`, `entries` and the entry's index.
  private init(at path: [any CodingKey], _ problem: String) {
    let names = path.dropFirst(3).filter { $0.intValue == nil }.map(\.stringValue)
    self.init(names.isEmpty ? nil : names.joined(separator: "."), problem)
  }
}
