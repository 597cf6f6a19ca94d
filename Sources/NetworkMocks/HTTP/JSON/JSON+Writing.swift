import Foundation

extension JSON {
  /// The JSON that an encoder makes of a value. `Data` is taken to be JSON already.
  static func encode(_ value: some Encodable, with encoder: JSONEncoder? = nil) throws -> Data {
    if let data = value as? Data { return data }
    do {
      return try (encoder ?? .sorting()).encode(value)
    } catch EncodingError.invalidValue(let number, let context)
      where number is any BinaryFloatingPoint
    {
      throw unwritable("\(context.codingPath.jsonPath) is \(number).", "Use a finite number.")
    } catch {
      throw error as? Misuse ?? unwritable("Encoding it threw \(error).", "Fix its encode(to:).")
    }
  }

  /// What a value that the test gave looks like as JSON.
  init(encoding value: some Encodable, with encoder: JSONEncoder? = nil) throws {
    try self.init(checking: Self.encode(value, with: encoder))
  }

  /// Parses text that the test gave, and throws a `Misuse` if it is not JSON.
  init(checking data: Data) throws {
    do {
      try self.init(parsing: data)
    } catch {
      let problem = (error as? Misuse)?.message ?? Self.syntaxProblem(in: data)
      throw Misuse("The text is not JSON. \(problem)")
    }
  }

  static func unwritable(_ cause: String, _ fix: String) -> Misuse {
    Misuse("The value cannot be JSON. \(cause)\n\n\(fix)")
  }
}

extension JSONEncoder {
  /// An encoder whose output is the same on every run.
  static func sorting(_ formatting: OutputFormatting = []) -> JSONEncoder {
    let encoder = JSONEncoder()
    encoder.outputFormatting = formatting.union([.sortedKeys, .withoutEscapingSlashes])
    return encoder
  }
}

extension String {
  /// The text as a JSON string, with its quotes.
  var jsonString: String {
    (try? JSONEncoder.sorting().encode(self)).map { String(decoding: $0, as: UTF8.self) } ?? self
  }

  /// The text in quotes and on one line, cut short if it is long.
  var quoted: String {
    (utf8.count > 100 && count > 100 ? prefix(100) + "…" : self).jsonString
  }
}
