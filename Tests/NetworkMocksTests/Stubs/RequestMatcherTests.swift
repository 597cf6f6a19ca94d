import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct RequestMatcherTests {
  /// Why a stub with this matcher refuses the request, or nil if it answers.
  private func miss(_ matcher: RequestMatcher, _ request: URLRequest) async -> String? {
    let found = await failures {
      let network = MockNetwork()
      network.stub("*").matching(matcher)
      await network.send(request)
    }
    return found.first.map { String($0.message.split(separator: "\n")[2].dropFirst(2)) }
  }

  @Test func headers() async {
    let sent = request("/a", headers: ["X-Id": "1", "Authorization": "Bearer abc"])
    #expect(await miss(.header("x-ID", "1"), sent) == nil)
    #expect(await miss(.header("authorization"), sent) == nil)
    #expect(
      await miss(.header("X-Id", "2"), sent) == #"The header "X-Id" is "1". The stub expects "2"."#)
    #expect(await miss(.header("Accept"), sent) == #"The header "Accept" is missing."#)
    #expect(
      await miss(.header("Authorization", "Bearer xyz"), sent)
        == #"The header "Authorization" has another value."#)
  }

  @Test func query() async {
    let sent = request("/a?q=a+b&api_key=abc")
    #expect(await miss(.query(["q": "a b"]), sent) == nil)
    #expect(
      await miss(.query(["q": "*"]), sent) == #"The query item "q" is "a b". The stub expects "*"."#
    )
    #expect(
      await miss(.query(["q": "a b"], exact: true), sent)
        == #"The query item "api_key" is not expected."#)
    #expect(
      await miss(.query(["api_key": "x"]), sent) == #"The query item "api_key" has another value."#)
  }

  @Test func anExactQueryRefusesOtherItems() async {
    let network = MockNetwork()
    network.stub("*").text("loose")
    network.stub("/a?x=1&y=2").exactQuery().text("exact")
    network.stub("/b").exactQuery().text("exact")
    var texts: [String] = []
    for address in ["/a?y=2&x=1", "/a?x=1&y=2&y=2", "/b", "/b?x"] {
      texts.append(await network.get(address).text)
    }
    #expect(texts == ["exact", "loose", "exact", "loose"])
  }

  @Test func json() async {
    struct User: Encodable { var user = ["name": "Ada"] }
    let sent = request(
      "/a",
      body:
        #"{"user": {"name":"\u0041da","password":"p"}, "n":1.0, "id":9007199254740993, "l":[{"a":1,"b":null}]}"#
    )
    func clause(_ matcher: RequestMatcher) async -> String? {
      await miss(matcher, sent)?.replacingOccurrences(of: "In the JSON body, ", with: "")
    }
    #expect(await clause(.json(["n": 1, "l": [["b": nil]]])) == nil)
    #expect(await clause(.json(User())) == nil)
    #expect(await clause(.json(User(), exact: true)) == "$.user.password is not expected.")
    #expect(await clause(.json(["n": true])) == "$.n is 1, not true.")
    #expect(
      await clause(.json(["id": 9_007_199_254_740_992]))
        == "$.id is 9007199254740993, not 9007199254740992.")
    #expect(await clause(.json(["x": nil])) == "$.x is missing.")
    #expect(await clause(.json(["l": [1, 2]])) == "$.l has 1 element, not 2.")
    #expect(await clause(.json(["l": [["a": "1"]]])) == #"$.l[0].a is 1, not "1"."#)
    #expect(
      await clause(.json(["user": ["password": "q"]])) == "$.user.password has another value.")
    #expect(await clause(.json([1, "a"])) == "$ is an object, not an array.")
    #expect(await miss(.json([:]), request("/a", body: "a=1")) == "The body is not JSON.")
    #expect(
      await miss(.json([]), request("/a", body: String(repeating: "[", count: 9_999)))
        == "The body is not JSON.")
  }

  @Test func forms() async {
    let sent = request("/a", body: "user=dasd%C3%B6m&note=a+b&password=%25%2634")
    #expect(await miss(.form(["user": "dasdöm", "password": "%&34"]), sent) == nil)
    #expect(
      await miss(.form(["user": "dasdöm"], exact: true), sent)
        == #"The form field "note" is not expected."#)
    #expect(
      await miss(.form(["x": "1"]), sent)
        == #"The form field "x" is missing. The stub expects "1"."#)
    #expect(sent.formValue("note") == "a b")
  }

  @Test func multipart() async {
    let body = [
      "--b 1", #"Content-Disposition: form-data; name="title""#, "", "Sea", "--b 1",
      #"content-disposition: form-data; filename="a;\"b\".png"; name=photo"#,
      "Content-Type: image/png", "",
      "PN\r\n\r\nG", "--b 1--", "",
    ].joined(separator: "\r\n")
    let sent = request(
      "/a", headers: ["Content-Type": #"multipart/form-data; Boundary="b 1""#], body: body)
    let image = Data("PN\r\n\r\nG".utf8)
    #expect(await miss(.form(["title": "Sea"], exact: true), sent) == nil)
    #expect(
      await miss(
        .multipart("photo", filename: #"a;"b".png"#, contentType: "image/png", data: image), sent)
        == nil)
    #expect(await miss(.multipart("x"), sent) == #"The body has no part named "x"."#)
    #expect(
      await miss(.multipart("title", filename: "t"), sent)
        == #"The file name of the part "title" is missing. The stub expects "t"."#)
    #expect(
      await miss(.multipart("photo", contentType: "a/b"), sent)
        == #"The type of the part "photo" is "image/png". The stub expects "a/b"."#)
    #expect(
      await miss(.multipart("title", data: Data("Set".utf8)), sent)
        == #"The content of the part "title" has 3 bytes and differs from offset 2. The stub expects 3 bytes."#
    )
    #expect(sent.multipartParts.map(\.name) == ["title", "photo"])
  }

  @Test func graphQL() async {
    let named = request(
      "/a", body: #"{"operationName":"User","query":"query A {a}","variables":{"id":7,"x":1}}"#)
    let unnamed = request(
      "/a",
      body: ##"{"query":"# query No\nfragment F on T { query x } mutation Save($a: Int) {a}"}"##)
    #expect(await miss(.graphQL("User", variables: ["id": 7]), named) == nil)
    #expect(await miss(.graphQL("Save"), unnamed) == nil)
    #expect(
      await miss(
        .graphQL("U", variables: ["id": 7]),
        request("/a?operationName=U&variables=%7B%22id%22:7%7D")) == nil)
    #expect(
      await miss(.graphQL("A"), named) == #"The GraphQL operation is "User". The stub expects "A"."#
    )
    #expect(
      await miss(.graphQL("User", variables: ["id": 8]), named)
        == "In the GraphQL variables, $.id is 7, not 8.")
    for document in ["query { a }", "{ a }"] {
      #expect(
        await miss(.graphQL("a"), request("/a", body: #"{"query":"\#(document)"}"#))
          == #"The GraphQL operation is missing. The stub expects "a"."#)
    }
  }

  @Test func regularExpressionsAndClosures() async {
    let sent = request("/caf%C3%A9/42", body: "x")
    #expect(await miss(.regex(#"/café/\d+$"#), sent) == nil)
    #expect(await miss(.regex("%C3"), sent) == nil)
    #expect(await miss(.regex("^http:"), sent) == "The URL does not match /^http:/.")
    #expect(await miss(.satisfying { $0.bodyText == "x" }, sent) == nil)
    #expect(
      await miss(.satisfying("is signed") { _ in false }, sent)
        == #"The closure "is signed" returned false."#)
  }

  @Test func aClosureMayUseTheNetwork() async {
    let network = MockNetwork()
    let session = network.session
    network.stub("/inner")
    network.stub("/outer").matching(
      .satisfying { _ in
        session.dataTask(with: url("/inner")).resume()
        return true
      })
    #expect(await network.get("/outer").status == 200)
  }

  @Test func theRecordHasParsedQueries() async throws {
    let network = MockNetwork()
    network.stub("*")
    await network.get("/a?t=1&name=dasd%C3%B6m+x&t=2")
    let received = try #require(network.requests.first)
    #expect(received.decodedQuery.map(\.description) == ["t=1", "name=dasdöm x", "t=2"])
    #expect(received.queryValue("t") == "1" && received.queryValue("none") == nil)
  }

  @Test func graphQLBatches() async {
    let sent = request(
      "/a", body: #"[{"query":"query A {a}"},{"operationName":"B","variables":{"id":1}}]"#)
    #expect(await miss(.graphQL("B", variables: ["id": 1]), sent) == nil)
    #expect(await miss(.graphQL(batch: ["A", "B"]), sent) == nil)
    #expect(
      await miss(.graphQL("B", variables: ["id": 2]), sent)
        == "In the GraphQL variables, $.id is 1, not 2.")
    #expect(
      await miss(.graphQL(batch: ["B", "A"]), sent)
        == #"The GraphQL batch is "A, B". The stub expects "B, A"."#)
    #expect(
      await miss(.graphQL(batch: ["A"]), request("/a", body: #"{"operationName":"A"}"#))
        == "The body is not a batch.")
  }

  @Test func dataIsJSONAlready() async {
    let (network, data) = (MockNetwork(), Data(#"{"a": 1}"#.utf8))
    network.stub("/a").matching(.json(data)).json(data)
    let reply = await network.send(request("/a", body: #"{"b":2,"a":1}"#))
    #expect(reply.data == data && reply.header("Content-Type") == "application/json")
  }
}
