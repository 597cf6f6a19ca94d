import Foundation

extension JSON {
  /// Why `JSONDecoder` refused a text, and on which line. Its own error says neither on Linux.
  static func syntaxProblem(in data: Data) -> String {
    do {
      _ = try JSONSerialization.jsonObject(with: data, options: .fragmentsAllowed)
      return "It has a number that is malformed or out of range."
    } catch {
      let problem = (error as NSError).userInfo[NSDebugDescriptionErrorKey] as? String ?? "\(error)"
      if problem.contains("end of file") { return "The text is cut off." }
      guard let place = problem.range(of: " around character "),
        let offset = Int(problem[place.upperBound...].prefix(while: \.isNumber))
      else { return problem }
      let line = data.prefix(offset).reduce(1) { $1 == UInt8(ascii: "\n") ? $0 + 1 : $0 }
      return "\(problem[..<place.lowerBound]) around line \(line)."
    }
  }
}

extension [any CodingKey] {
  /// The way to a value, such as `$.items[0].name`.
  var jsonPath: String {
    reduce("$") { $0 + ($1.intValue.map { "[\($0)]" } ?? ".\($1.stringValue)") }
  }
}
