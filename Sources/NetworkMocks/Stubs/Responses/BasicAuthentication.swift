import Foundation

/// A server's demand for a user and a password. See RFC 7617.
struct BasicAuthentication: Sendable {
  private let expected: String
  private let demand: String

  init(user: String, password: String, realm: String) throws {
    try HeaderFields.validate("WWW-Authenticate", realm)
    expected = Self.header(user, password)
    demand = "Basic realm=\(realm.jsonString)"
  }

  static func header(_ user: String, _ password: String) -> String {
    "Basic " + Data("\(user):\(password)".utf8).base64EncodedString()
  }

  /// The 401 for a request that lacks the credential.
  func challenge(for request: ReceivedRequest) -> ResponsePlan? {
    guard request.header("Authorization") != expected else { return nil }
    return ResponsePlan(
      statusCode: 401, headers: HeaderFields([Field(name: "WWW-Authenticate", value: demand)]))
  }
}
