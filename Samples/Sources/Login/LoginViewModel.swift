@MainActor
public final class LoginViewModel {
  public var id: String = ""
  public var password: String = ""
  public private(set) var message: String?
  public private(set) var isLoggedIn: Bool = false

  private let auth: any AuthService

  public init(auth: any AuthService) {
    self.auth = auth
  }

  public func submit() async {
    guard !id.isEmpty, !password.isEmpty else {
      message = "Enter your ID and password."
      return
    }
    switch await auth.logIn(with: Credentials(id: id, password: password)) {
    case .success(let name):
      isLoggedIn = true
      message = "Welcome, \(name)."
    case .wrongPassword:
      message = "The password is wrong."
    case .unknownID:
      message = "There is no account named \(id)."
    }
    password = ""
  }
}
