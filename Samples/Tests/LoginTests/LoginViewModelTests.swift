import Login
import Testing
import UnderstudyCore

/// A mock of the app's own protocol is one stub per method.
private struct MockAuthService: AuthService {
  let logIn = MethodStub<Credentials, AuthResult>(returning: .unknownID)

  func logIn(with credentials: Credentials) -> AuthResult { logIn(credentials) }
}

@MainActor
struct LoginViewModelTests {
  private let auth = MockAuthService()
  private let model: LoginViewModel

  init() {
    model = LoginViewModel(auth: auth)
    model.id = "ada"
    model.password = "engine"
  }

  @Test func theRightPasswordLogsIn() async {
    auth.logIn.returns(.success(name: "Ada"))

    await model.submit()

    #expect(model.isLoggedIn)
    #expect(model.message == "Welcome, Ada.")
    auth.logIn.expectCalled(with: Credentials(id: "ada", password: "engine"))
  }

  @Test func aWrongPasswordCanBeCorrected() async {
    auth.logIn.returns(inOrder: [.wrongPassword, .success(name: "Ada")])

    await model.submit()
    #expect(!model.isLoggedIn)
    #expect(model.message == "The password is wrong.")
    #expect(model.password.isEmpty)

    model.password = "analytical"
    await model.submit()
    #expect(model.isLoggedIn)
  }

  @Test func anUnknownIDIsNamed() async {
    auth.logIn.answers { $0.id == "grace" ? .success(name: "Grace") : .unknownID }

    await model.submit()

    #expect(!model.isLoggedIn)
    #expect(model.message == "There is no account named ada.")
  }

  @Test func anEmptyFormIsNotSent() async {
    model.password = ""

    await model.submit()

    #expect(model.message == "Enter your ID and password.")
    auth.logIn.expectNotCalled()
  }
}
