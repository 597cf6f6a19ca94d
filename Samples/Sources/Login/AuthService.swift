public struct Credentials: Equatable, Sendable {
  public let id: String
  public let password: String

  public init(id: String, password: String) {
    self.id = id
    self.password = password
  }
}

public enum AuthResult: Sendable {
  case success(name: String)
  case wrongPassword
  case unknownID
}

public protocol AuthService: Sendable {
  func logIn(with credentials: Credentials) async -> AuthResult
}
