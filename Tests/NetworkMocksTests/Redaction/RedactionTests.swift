import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

@Suite struct RedactionTests {
  @Test(arguments: [
    (#"{"Password" : "a\"b", "user":"ada"}"#, #"{"Password" : "REDACTED", "user":"ada"}"#),
    (
      #"{"otp":-12.5e3,"n":1,"token":null,"secret":""}"#,
      #"{"otp":-0,"n":1,"token":null,"secret":""}"#
    ),
    (
      #"{"credentials":{"tokens":["x"],"otp":[1],"value":"y","b":"y"},"c":"z"}"#,
      #"{"credentials":{"tokens":["REDACTED"],"otp":[0],"value":"REDACTED","b":"REDACTED"},"c":"z"}"#
    ),
    (#"[{"a":{"refresh_token":"x"}},"y"]"#, #"[{"a":{"refresh_token":"REDACTED"}},"y"]"#),
    (#"{"next":"https://a.com/?sig=x&p=2"}"#, #"{"next":"https://a.com/?sig=REDACTED&p=2"}"#),
    (#"data: {"apiKey":"cut"#, #"data: {"apiKey":"REDACTED""#),
    (
      "grant_type=x&code=y&user%5Bpassword%5D=z",
      "grant_type=x&code=REDACTED&user%5Bpassword%5D=REDACTED"
    ),
    (
      #"{ password = "a"; "api_key" = b; c = d; }"#,
      #"{ password = "REDACTED"; "api_key" = REDACTED; c = d; }"#
    ),
    (
      "<a><w:Password t='1'>x</w:Password><token/>y</a>",
      "<a><w:Password t='1'>REDACTED</w:Password><token/>y</a>"
    ),
  ])
  func bodies(_ body: String, _ expected: String) {
    var redactor = Redactor(.standard)
    #expect(
      String(decoding: redactor.body(Data(body.utf8), contentType: nil), as: UTF8.self) == expected)
  }

  @Test(arguments: [
    #"{"token_type":"Bearer","nextPageToken":"a","key":"k","code":7}"#, "code=US",
    "key=colour&max_tokens=5", #"{"max_tokens":5}"#, "\u{0}&token=a",
    #"{"required":["password","email","name"],"tokens":{"input":5}}"#,
    #"{"name":"email","value":"a","note":"Invalid token: expired"}"#,
    #"{"query":"mutation($password: String!) {\n login(\n password: $password\n ) {id} }"}"#,
    "<dict><key>token</key><true/><key>name</key><string>Ada</string></dict>",
    "A.1.Name=password&A.2.Value=a", "page[token]=a",
    #"data: {"type":"token","text":"Hello"}"#, #"if("password"===e.type){a()}"#,
    #"a.then(token => { fetch("api/v1/profile") })"#, #"a({auth: {url: "/api/v1/profile"}})"#,
    #"<label>Password</label><div><a class="form-control" href="/password_reset"></a></div>"#,
    "<max_tokens>5</max_tokens>", "secrets:\n  # None yet.\n",
    #"{"path":"/auth/users","data":"a"}"#,
    "secrets:\nname: Ada\n", #"{ a(b: {name: "token"}, c: {value: "d"}) }"#,
    "<a><p><name>token</name></p><value>b</value></a>",
    "<form><input name=\"token\">Sign in</form>", "eyJub3QiOiJhIEpXVCJ9.json",
    #"<auth><link href="/v1/session/new"/></auth>"#,
    #"{"auth":{"oauth2AccessGranted":true,"sha256Fingerprint":null},"users":{"a234567890123456":1}}"#,
  ])
  func harmlessBodiesStay(_ body: String) {
    var redactor = Redactor(.standard)
    #expect(redactor.body(Data(body.utf8), contentType: nil) == Data(body.utf8))
  }

  private static let leaks = [
    #"{"tokens":{"kQ7xPzLEAKvT4bNcYhLsD":true}}"#,
    #"{"body":"{\"access_token\":\"LEAK\"}"}"#, #"{"tokens":["LEAK"],"api_keys":["a","LEAK"]}"#,
    #"{"u":"https://h/x?a=1\u0026token=LEAK","w":"wss://h/?token=LEAK","r":"/x?token=LEAK"}"#,
    #"{"query":"mutation { login(name: \"a\", password: \"LEAK\") {id} }"}"#,
    #"mutation { login(password: "LEAK") {id} }"#, #"{"code":"LEAK","grant_type":"a"}"#,
    #"{"u":"https://a:LEAK@h/","x":"<token>LEAK</token>","f":"a=1&token=LEAK"}"#,
    "password1=LEAK&passwordConfirm=LEAK", "variables=%7B%22password%22%3A%22LEAK%22%7D",
    "next=%2Fcb%3Faccess_token%3DLEAK", "key=LEAK567890123456",
    #"<a><password><![CDATA[LEAK]]></password><u token="LEAK" v:secret='LEAK'/></a>"#,
    #"<input value="LEAK" name="csrf_token"><a href="/x;jsessionid=LEAK?a=1&amp;token=LEAK">"#,
    #"{"fields":[{"name":"password","value":"LEAK"},{"value":["LEAK"],"Key":"api-key"}]}"#,
    #"[{"op":"replace","path":"/user/auth","value":"LEAK"}]"#,
    #"{"ParameterKey":"DBPassword","ParameterValue":"LEAK"}"#,
    #"{"headers":[["Authorization","Bearer LEAK"]],"raw":["Accept","a","Cookie","LEAK"]}"#,
    #"{"args":["run","--password","LEAK"]}"#, #"{"secret":{"a":[{"b":"LEAK"}],"c":"LEAK"}}"#,
    #"{"connection":"Server=a;Password=my LEAK;","log":"[info] sent token=LEAK twice"}"#,
    #"{"access":"eyJhbGciOiJIUzI1NiJ9.LEAK.c2ln","curl":"-H 'X: Bearer LEAK567890123456'"}"#,
    #"{"eyJhbGciOiJIUzI1NiJ9.LEAK.c2ln":1}"#, "eyJhbGciOiJIUzI1NiJ9.LEAK.c2ln",
    "<plist><dict><key>password</key>\n<string>LEAK</string></dict></plist>",
    "<member><name>token</name><value><string>LEAK</string></value></member>",
    #"<credentials><a>LEAK</a><b value="LEAK"/>LEAK</credentials><e key="secret">LEAK</e>"#,
    "user: ada\npassword: my LEAK\n", "A=1\nexport API_KEY = \"LEAK\"\ndb.password=LEAK\n",
    "users:\n  - token: LEAK\n", "x = {'password': 'LEAK'}", "\"apiKey\" = \"LEAK\";",
    "Server=a;Pwd=LEAK", "<p>password=LEAK</p>", "DB_PASSWORD=a&LEAK;LEAK\n",
    #"[{"op":"add","path":"/tokens/-","value":"LEAK"}]"#, "credentials%5Bid%5D=LEAK&secret.a=LEAK",
    "key=DB_PASSWORD&value=LEAK", "A.1.Value=LEAK&A.1.Name=password",
    #"mutation { a(credentials: {b: "LEAK", c: ["LEAK"]}, tokens: ["LEAK"]) {id} }"#,
    #"mutation { set(input: {name: "API_TOKEN", value: "LEAK"}) {id} }"#,
    "<p><name>password</name><type>string</type><value>LEAK</value></p>",
    "<dict><key>name</key><string>password</string><key>value</key><string>LEAK</string></dict>",
    #"<input name=_csrf value=LEAK><input type="password" value="LEAK">"#,
    "secrets:\n  db: LEAK\n  all:\n    - LEAK\nprivate_key: |\n  LEAK: a\n",
    "env:\n- name: DB_PASSWORD\n  value: LEAK\n", #"Parameters: {"password"=>"LEAK"}"#,
    "<p><value>LEAK</value><name>password</name></p>", #"<token id="LEAK567890123456"/>"#,
    "<script>cfg = {apiKey: 'LEAK'}</script>", "Headers {token=[LEAK]}",
    "sent user[password]=LEAK&remember",
    "tokens:\n- LEAK\n", "- name: API_TOKEN\n  value: |\n    LEAK\n", "a token=REDACTED&LEAK",
    #"{"field":"password","old":"LEAK","new":"LEAK"}"#,
    #"query($password:String="LEAK",$tokens: [String!] = ["LEAK"]){a}"#,
    #"{"tokens":{"sk_LEAK567890123456":{"active":true}}}"#,
    #"<token><a b="LEAK567890123456"/></token>"#, #"mutation($password: String! = "LEAK") {a}"#,
    "mutation { a(password: \"\"\"a \"\nLEAK\"\"\") {id} }", "token = \"\"\"LEAK\"\"\"\n",
  ]

  @Test(arguments: leaks)
  func credentialsInsideOtherValues(_ body: String) {
    var redactor = Redactor(.standard)
    let result = redactor.body(Data(body.utf8), contentType: nil)
    let text = String(decoding: result, as: UTF8.self)
    #expect(!text.contains("LEAK") && text.contains("REDACTED"), "\(text)")
    #expect(body.first != "{" || (try? JSON(parsing: result)) != nil)
    // Replay redacts a recorded body again, to compare it with a request's.
    #expect(redactor.body(result, contentType: nil) == result)
  }

  @Test func aDamagedBodyIsKeptAsItIsWithNoRules() throws {
    var random = SeededGenerator(seed: 1)
    let signs = Array("<>/\"'{}[]:=&;|- \n\\".utf8)
    for body in Self.leaks {
      for _ in 0..<4 {
        var bytes = Array(body.utf8.prefix(.random(in: 1...body.count + 20, using: &random)))
        bytes[.random(in: bytes.indices, using: &random)] = try #require(
          signs.randomElement(using: &random))
        var (standard, disabled) = (Redactor(.standard), Redactor(.disabled))
        #expect(!standard.body(Data(bytes), contentType: nil).isEmpty)
        #expect(disabled.body(Data(bytes), contentType: nil) == Data(bytes))
      }
    }
  }

  @Test(arguments: [
    ("1700000000000", #"{"a":1700000000000.5,"b":"1700000000000"}"#, #"{"a":0,"b":"REDACTED"}"#),
    ("http://api.example.com", "http://api.example.com/a", "http://api.example.com/a"),
    (
      "api.example.com", "http://api.example.com/api.example.com", "http://api.example.com/REDACTED"
    ),
    ("abcd+efgh/ijk=", "/dl/abcd%2Befgh%2Fijk%3D", "/dl/REDACTED"),
    (#"{"user":"adalovelace"}"#, #"[{"user":"adalovelace"}]"#, #"[{"user":"adalovelace"}]"#),
  ])
  func copies(_ secret: String, _ text: String, _ expected: String) {
    var redactor = Redactor(.standard)
    _ = redactor.hide(secret)
    #expect(CopyRemover(redactor).clean(text) == expected)
  }

  @Test(arguments: [
    "/a/eyJhIjoxfQ.LEAK.c2ln?b=eyJhIjoxfQ.LEAK.c2ln", "/a;jsessionid=LEAK",
    "/a?v=%7B%22password%22%3A%22LEAK%22,%22id%22:1%7D",
    "/a?v=%7B%22otp%22%3A1234%7D", "/a?next=%2Fcb%3Faccess_token%3DLEAK",
  ])
  func aRedactedURLStillMatches(_ address: String) throws {
    let sent = ReceivedRequest(request(address))
    let recorded = Redaction.standard.url(sent.urlText)
    let line = UnmatchedRequest.stubLine(for: sent)
    #expect(recorded.contains("REDACTED") && line.contains("***"))
    #expect(!(recorded + sent.summary + line).contains("LEAK"))
    #expect(try URLPattern(recorded: recorded).matches(sent.url))
  }

  @Test(arguments: [PropertyListSerialization.PropertyListFormat.xml, .binary])
  func aPropertyListStillDecodes(_ format: PropertyListSerialization.PropertyListFormat) throws {
    struct Account: Codable, Equatable {
      var name = "Ada"
      var passcode = 1234
      var tokens = [1.5, 2]
      var note = #"{"token":"a"}"#
      var secrets = ["a": "b", "c": "d"]
    }
    let encoder = PropertyListEncoder()
    encoder.outputFormat = format
    var redactor = Redactor(.standard)
    let body = redactor.body(try encoder.encode(Account()), contentType: nil)
    #expect(
      try PropertyListDecoder().decode(Account.self, from: body)
        == Account(
          passcode: 0, tokens: [0, 0], note: #"{"token":"REDACTED"}"#,
          secrets: ["a": "REDACTED", "c": "REDACTED"]))
    let harmless = try encoder.encode(["name": "Ada"])
    #expect(redactor.body(harmless, contentType: nil) == harmless)
  }

  @Test(arguments: [
    (#"{"token":"REDACTED","csrf":"b"}"#, true), (#"{"token":"c","csrf":"b"}"#, false),
    (nil, false),
  ])
  func onlyARedactedHeaderMatchesOtherSecrets(recorded: String?, matches: Bool) {
    var sent = request("/a")
    sent.setValue(#"{"token":"a","csrf":"b"}"#, forHTTPHeaderField: "X-Context")
    let matcher = RequestMatcher.header("X-Context", recordedAs: recorded, redaction: .standard)
    #expect((matcher.difference(ReceivedRequest(sent)) == nil) == matches)
  }

  @Test func aHeaderWhoseNumberWasRedactedStillMatches() {
    var sent = request("/a")
    sent.setValue(#"{"otp":1234}"#, forHTTPHeaderField: "X-Context")
    let matcher = RequestMatcher.header(
      "X-Context", recordedAs: #"{"otp":0}"#, redaction: .standard)
    #expect(matcher.difference(ReceivedRequest(sent)) == nil)
  }

  @Test func aPropertyListThatRepeatsItsPartsIsLeftAlone() throws {
    let texts = Array(repeating: String(repeating: "a", count: 1000), count: 1000)
    #expect(PropertyList.xml(from: try PropertyListEncoder().encode(texts)) == nil)
    // Each of 30 arrays holds the next one twice, which makes a billion values.
    let arrays: [UInt8] = (UInt8(1)...30).flatMap { [0xA2, $0, $0] } + [0x09]
    let offsets = (0...30).map { UInt8(8 + 3 * $0) }
    let numbers: [UInt8] = [31, 0, 8 + arrays.count].flatMap { [0, 0, 0, 0, 0, 0, 0, UInt8($0)] }
    let trailer: [UInt8] = [0, 0, 0, 0, 0, 0, 1, 1] + numbers
    let parts: [[UInt8]] = [Array("bplist00".utf8), arrays, offsets, trailer]
    #expect(PropertyList.xml(from: Data(parts.joined())) == nil)
  }

  @Test(arguments: [
    (#"{"a":"eyJhIjoxfQ.LEAK.c2ln"}"#, #"{"a":"b"}"#, #"$.a is "***", not "b"."#),
    (#"{"name":"token","value":"LEAK"}"#, #"{"value":"b"}"#, "$.value has another value."),
  ])
  func aDifferenceIsMasked(_ sent: String, _ expected: String, _ text: String) throws {
    let (sent, expected) = try (JSON(parsing: Data(sent.utf8)), JSON(parsing: Data(expected.utf8)))
    #expect(expected.difference(from: sent, exact: false) == text)
  }

  @Test func multipartFields() {
    func body(_ password: String) -> Data {
      let parts = [
        ("password", password), ("meta", #"{"token":"\#(password)"}"#), ("name", "ada"),
        ("key", "API_TOKEN"), ("value", password),
      ]
      let text = parts.map { "--b\r\nContent-Disposition: form-data; name=\($0)\r\n\r\n\($1)\r\n" }
      return Data((text.joined() + "--b--").utf8)
    }
    var redactor = Redactor(.standard)
    #expect(
      redactor.body(body("x"), contentType: "multipart/form-data; boundary=b") == body("REDACTED"))
  }

  @Test(arguments: [
    ("Authorization", "Basic abc", "Basic REDACTED"), ("X-Api-Key", "a b", "REDACTED"),
    ("Cookie", "a=1; b", "a=REDACTED;REDACTED"),
    ("Set-Cookie", "a=1; Path=/", "a=REDACTED; Path=/"),
    ("Location", "app://u:p@a/#access_token=x&s=1", "app://REDACTED@a/#access_token=REDACTED&s=1"),
    ("X-Functions-Key", "a", "REDACTED"),
    ("Link", "<https://h/?token=a>; rel=next", "<https://h/?token=REDACTED>; rel=next"),
    ("Access-Control-Allow-Credentials", "true", "true"),
  ])
  func headers(_ name: String, _ value: String, _ expected: String) {
    var redactor = Redactor(.standard)
    #expect(redactor.header(Field(name: name, value: value)).value == expected)
  }

  @Test func theRulesCanBeChanged() {
    let address = "https://u:p@a.com/?key=1&token=2&e-mail=3"
    #expect(Redaction.disabled.url(address) == address)
    #expect(
      Redaction.standard.adding("email").keeping("KEY", "token").url(address)
        == "https://REDACTED@a.com/?key=1&token=2&e-mail=REDACTED")
  }

  @Test func aKeptNameStaysUnderASecretOne() {
    var redactor = Redactor(.standard.keeping("expires"))
    let body = redactor.json(#"{"token":{"expires":60,"id":7}}"#.utf8Bytes)
    #expect(body.text == #"{"token":{"expires":60,"id":0}}"#)
  }

  @Test func theErrorOfAnUnmatchedRequestIsMasked() async {
    var reply = Reply()
    _ = await failures { reply = await MockNetwork().get("/me?access_token=LEAK") }
    #expect(reply.code == .resourceUnavailable && !"\(reply)".contains("LEAK"))
    #expect((reply.error as? URLError)?.failingURL == url("/me?access_token=***"))
  }

  @Test func aMethodStubMasksByTheSameNames() {
    let value = (apiKey: "a", pageToken: "b", link: url("/a?sig=c&d=1"))
    #expect(
      Wording.value(value)
        == #"(apiKey: ***, pageToken: "b", link: https://example.com/a?sig=***&d=1)"#)
  }
}
