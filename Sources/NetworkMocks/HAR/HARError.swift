import Foundation

/// Why a HAR file could not be read or written.
public struct HARError: Error, Hashable, Sendable, CustomStringConvertible, LocalizedError {
  /// The file.
  public let file: URL
  /// The number of the entry at fault, counting from 1.
  public let entry: Int?
  /// The field at fault, such as `response.status`.
  public let field: String?
  /// What is wrong.
  public let problem: String

  init(_ file: URL, entry: Int? = nil, field: String? = nil, _ problem: String) {
    self.file = file
    self.entry = entry
    self.field = field
    self.problem = problem
  }

  /// The file, the entry, the field and the problem.
  public var description: String {
    let name = file.isFileURL ? file.path : file.absoluteString.masked
    return [name, entry.map { "entry \($0)" }, field].compactMap { $0 }.joined(separator: ", ")
      + ": " + problem
  }

  /// The same as `description`.
  public var errorDescription: String? { description }
}
