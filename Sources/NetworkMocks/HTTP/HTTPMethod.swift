/// The method of a request, such as GET.
public struct HTTPMethod: Hashable, Sendable, CustomStringConvertible {
  /// The method's name, in capitals.
  public let description: String

  /// Names a method that has no static member, such as `HTTPMethod("PURGE")`, in any letter case.
  public init(_ name: String) {
    description = name.uppercased()
  }

  /// GET.
  public static let get: HTTPMethod = HTTPMethod("GET")
  /// HEAD.
  public static let head: HTTPMethod = HTTPMethod("HEAD")
  /// POST.
  public static let post: HTTPMethod = HTTPMethod("POST")
  /// PUT.
  public static let put: HTTPMethod = HTTPMethod("PUT")
  /// PATCH.
  public static let patch: HTTPMethod = HTTPMethod("PATCH")
  /// DELETE.
  public static let delete: HTTPMethod = HTTPMethod("DELETE")
  /// OPTIONS.
  public static let options: HTTPMethod = HTTPMethod("OPTIONS")

  /// The Swift expression that names this method.
  var sourceCode: String {
    [.get, .head, .post, .put, .patch, .delete, .options].contains(self)
      ? ".\(description.lowercased())" : "HTTPMethod(\(description.debugDescription))"
  }
}
