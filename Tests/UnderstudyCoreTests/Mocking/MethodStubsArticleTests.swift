import Testing
import UnderstudyCore

struct MethodStubsArticleTests {
  @Test func stubbingAMethod() {
    let login = MethodStub<(String, String), Bool>(returning: false)
    login.answers { user, _ in user == "ada" }

    #expect(login("ada", "secret"))
    login.expectCalled(with: ("ada", "secret"))
  }

  @Test func answeringLater() async throws {
    let load = AsyncThrowingMethodStub<Int, String>()
    let hold = load.hold()
    let name = Task { try await load(42) }

    #expect(try await load.nextCall() == 42)

    load.returns("Ada")
    hold.release()
    #expect(try await name.value == "Ada")
  }

  @Test func aLabelledTuple() {
    let login = MethodStub<(user: String, password: String), Void>()
    login(("ada", "secret"))
    login.expectCalled { $0 == ("ada", "secret") }
  }
}
