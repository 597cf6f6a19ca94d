import Foundation
import TestSupport
import Testing

@testable import NetworkMocks

/// Every credential here is made up. `@` stands for a random part.
@Suite struct RedactionTests {
  private static let random = "M4deUp0k2J9xQ7vLb3Zr8TnW5yHc6Ds1Fg0A"

  private func redacted(_ message: Redactor.Message, _ redaction: Redaction = .standard)
    -> Redactor.Message
  {
    var redactor = Redactor(redaction)
    redactor.learn(message)
    return redactor.rewrite(message)
  }

  private func response(_ body: String, _ redaction: Redaction = .standard) -> String {
    String(
      decoding: redacted(.init(headers: [], body: Data(body.utf8)), redaction).body, as: UTF8.self)
  }

  private func filled(_ text: String) -> String {
    text.replacingOccurrences(of: "@@", with: Self.random)
  }

  private static let credentials = [
    // By shape.
    #"{"a":"sk_live_@@"}"#, "ghp_@@", #"["xoxb-1234-5678-@@"]"#, "use sk-proj-@@ here",
    #"{"pem":"-----BEGIN PRIVATE KEY-----\n@@\nAB==\n-----END PRIVATE KEY-----\n"}"#,
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n@@\n-----END RSA PRIVATE KEY-----",
    #"{"upstream":"Basic @@"}"#, #"{"curl":"-H 'X: Bearer @@'"}"#,
    #"{"u":"postgres://ada:@@@db/x"}"#,
    #"{"eyJhbGciOiJIUzI1NiJ9.e30.@@":1}"#,
    #"{"hook":"https:\/\/hooks.slack.com\/services\/T0001\/B0001\/@@"}"#,
    // Under a name.
    #"{"Password" : "a\"@@"}"#, #"{"body":"{\"access_token\":\"@@\"}"}"#, #"{"api_keys":["@@"]}"#,
    #"mutation { login(name: "a", password: "@@") {id} }"#, "a=1&user%5Bpassword%5D=@@",
    "user[password]=@@&b",
    "variables=%7B%22password%22%3A%22@@%22%7D", "<a><w:Password t='1'>@@</w:Password></a>",
    "<password><![CDATA[@@]]></password>", "user: ada\npassword: my @@\n",
    "export API_KEY = \"@@\"\n",
    "Server=a;Pwd=my @@;", "x = {'password': '@@'}", #"Parameters: {"password"=>"@@"}"#,
    #"data: {"apiKey":"@@"#,
    #"<div data-user="{&quot;secret&quot;:&quot;@@&quot;}">"#,
    // Beside a name.
    #"[{"name":"password","value":"@@"}]"#, #"{"value":"@@","Key":"api-key"}"#,
    #"[["Authorization","@@"]]"#,
    #"<input value="@@" name="csrf_token">"#,
    "<dict><key>password</key>\n<string>@@</string></dict>",
    "env:\n- name: DB_PASSWORD\n  value: @@\n", "key=DB_PASSWORD&value=@@",
    #"<input name="SAMLResponse" type="hidden" value="@@">"#, "https://mainnet.infura.io/v3/@@",
    // Random, and near a name.
    #"{"device_code":"@@"}"#, #"{"primaryKey":"@@="}"#,
    #"{"keys":[{"keyName":"key1","value":"@@=="}]}"#,
    #"{"u":"https://h/x?a=1\u0026token=@@"}"#, "next=%2Fcb%3Fsid%3D@@",
    #"<a href="/x;jsessionid=@@?a=1">"#,
    "Your new API key is @@.", "secrets:\n  token: @@\n", "<credentials><a>@@</a></credentials>",
  ]

  @Test func aNameIsReadWithoutItsEscapes() {
    #expect(response("a=1&user%5Bpassword%5D=kite187") == "a=1&user%5Bpassword%5D=REDACTED0001")
  }

  @Test(arguments: credentials)
  func aCredentialGoes(_ body: String) {
    let text = response(filled(body))
    #expect(!text.contains(Self.random) && text.contains("REDACTED0001"), "\(text)")
    let isJSON = { (try? JSON(parsing: Data($0.utf8))) != nil } as (String) -> Bool
    #expect(isJSON(text) == isJSON(body))
  }

  @Test(arguments: [
    #"{"token":"ETH"}"#, #"{"baseToken":{"symbol":"WETH","decimals":18}}"#,
    #"{"pass":118,"time_signature":4}"#,
    #"{"logprobs":[{"token":"Hello","logprob":-0.31}]}"#, #"{"input_cost_per_token":0.000003}"#,
    #"{"content":"Try this:\npassword = input()"}"#,
    #"{"authorization":{"amount":1999,"currency":"usd"}}"#,
    #"{"errors":{"password":["is too short"]}}"#, #"{"link":"/find?state=CA&code=90210"}"#,
    #"{"nextPageToken":"@@","id":"@@"}"#, #"{"labels":{"password":"Password","secret":"Show it"}}"#,
    #"{"token":"0x6B175474E89094C44Da98b954EedeAC495271d0F"}"#,
    #"{"key":"photos/2024/a8Kd92LmQz07Xw31.jpg"}"#,
    #"{"code":"ERR_HTTP2_STREAM_CLOSED","key":"display.theme.colour"}"#,
    #"{"password":null,"secret":""}"#,
    #"{"required":["password","email","name"]}"#, #"{"note":"Invalid password: expired"}"#,
    #"{"query":"mutation($password: String!) {\n login(\n password: $password\n ) {id} }"}"#,
    "<dict><key>password</key><true/><key>name</key><string>Ada</string></dict>",
    #"if("password"===e.type){a({password:e.value})}"#,
    #"<label>Password</label><input type="password" value="">"#,
    #"{"keys":[{"kty":"RSA","n":"@@"}]}"#, "-----BEGIN PUBLIC KEY-----\n@@\n",
    #"{"generate-password":"^1.7.1"}"#,
    ".password:focus{outline:0}", "id-token: write", "const password=form.password.value;",
    "Authorization: Bearer YOUR_API_KEY",
    #"{"sid":"SM0a1b2c3d4e5f60718293a4b5c6d7e8f9"}"#, "api_key = os.environ[name]",
    #"{"apiKey":"API-Schlüssel"}"#,
    "Basic information about Bearer tokens", #"{"password":"********"}"#,
  ])
  func anOrdinaryValueStays(_ body: String) { #expect(response(filled(body)) == filled(body)) }

  @Test(arguments: [
    (#"{"password":"swordfish","user":"ada"}"#, #"{"password":"REDACTED0001","user":"ada"}"#),
    (#"{"otp":123456,"cvc":"123"}"#, #"{"otp":990000001,"cvc":"990000002"}"#),
    (
      #"{"id_token":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9.c2ln"}"#,
      #"{"id_token":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9.REDACTED0001"}"#
    ),
    (
      #"{"token":"6f1c9a52-0b7e-4d13-9c44-2e8a7d5b3f60"}"#,
      #"{"token":"dedac7ed-0000-4000-8000-000000000001"}"#
    ),
    (
      #"{"secret":"9f86d081884c7d659a2feaa0c55ad015"}"#,
      #"{"secret":"dedac7ed000000000000000000000001"}"#
    ),
    (
      #"{"api_key":"sk_live_@@","old":"@@"}"#,
      #"{"api_key":"sk_live_REDACTED0001","old":"REDACTED0001"}"#
    ),
    (
      #"{"secret":"ab+c\/d9=","b":"/x/ab%2Bc%2Fd9%3D","pwd":"e1"}"#,
      #"{"secret":"REDACTED0001","b":"/x/REDACTED0001","pwd":"REDACTED0002"}"#
    ),
  ])
  func aStandInKeepsItsForm(_ body: String, _ expected: String) {
    #expect(response(filled(body)) == expected)
  }

  @Test(arguments: [
    ("Authorization", "Basic abc", "Basic REDACTED0001"), ("X-Api-Key", "a b", "REDACTED0001"),
    ("Cookie", "a=1b; c=dark", "a=REDACTED0001; c=REDACTED0002"),
    ("Set-Cookie", "a=b; Path=/", "a=REDACTED0001; Path=/"),
    ("X-Anything", "@@", "REDACTED0001"), ("X-Tenant", "acme", "acme"),
    ("X-Request-ID", "@@", "@@"),
    (
      "Referer", "app://u:p@a/#access_token=x1&s=1",
      "app://u:REDACTED0001@a/#access_token=REDACTED0002&s=1"
    ),
  ])
  func headers(_ name: String, _ value: String, _ expected: String) {
    let message = Redactor.Message(
      url: "", headers: [Field(name: name, value: filled(value))], body: Data())
    #expect(redacted(message).headers.map(\.value) == [filled(expected)])
  }

  @Test func aPasswordThatTheAppSendsMayBeAnyWords() {
    let body = Data(#"{"password":"Correct horse"}"#.utf8)
    #expect(
      redacted(.init(url: "", headers: [], body: body)).body
        == Data(#"{"password":"REDACTED0001"}"#.utf8))
  }

  @Test func multipartFields() {
    func body(_ password: String) -> Data {
      let parts = [
        ("password", password), ("meta", #"{"secret":"\#(password)"}"#), ("name", "ada"),
      ]
      let text = parts.map { "--b\r\nContent-Disposition: form-data; name=\($0)\r\n\r\n\($1)\r\n" }
      return Data((text.joined() + "--b--").utf8)
    }
    let headers = [Field(name: "Content-Type", value: "multipart/form-data; boundary=b")]
    #expect(
      redacted(.init(url: "", headers: headers, body: body("p1"))).body == body("REDACTED0001"))
  }

  @Test func inABinaryBodyAStandInIsAsLongAsItsSecret() {
    func packed(_ token: String) -> Data {
      Data([0x81, 0xA5] + "token".utf8 + [0xD9, 0x24] + token.utf8 + [0])
    }
    let standIn = "REDACTED0001".padding(toLength: 36, withPad: "x", startingAt: 0)
    #expect(redacted(.init(headers: [], body: packed(Self.random))).body == packed(standIn))
  }

  @Test(arguments: [PropertyListSerialization.PropertyListFormat.xml, .binary])
  func aPropertyListStillDecodes(_ format: PropertyListSerialization.PropertyListFormat) throws {
    let encoder = PropertyListEncoder()
    encoder.outputFormat = format
    let body = redacted(
      .init(headers: [], body: try encoder.encode(["name": "Ada", "password": "p1"]))
    ).body
    #expect(
      try PropertyListDecoder().decode([String: String].self, from: body) == [
        "name": "Ada", "password": "REDACTED0001",
      ])
    let harmless = try encoder.encode(["name": "Ada"])
    #expect(redacted(.init(headers: [], body: harmless)).body == harmless)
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

  @Test func theRulesCanBeChanged() {
    let body = #"{"password":"p1","e-mail":"a","card":{"year":2030},"jwt":"eyJhbGci.e30.c2ln"}"#
    #expect(response(body, .disabled) == body)
    #expect(
      response(body, .standard.adding("email", "card").keeping("PASSWORD", "jwt"))
        == #"{"password":"p1","e-mail":"REDACTED0001","card":{"year":990000002},"jwt":"eyJhbGci.e30.c2ln"}"#
    )
  }

  @Test func damagedTextIsScannedToItsEnd() throws {
    var random = SeededGenerator(seed: 1)
    let signs = Array("<>/\"'{}[]:=&;|- \n\\%".utf8)
    for body in Self.credentials.map(filled) {
      for _ in 0..<20 {
        var bytes = Array(body.utf8.prefix(.random(in: 1...body.count + 20, using: &random)))
        for _ in 0..<3 {
          bytes[.random(in: bytes.indices, using: &random)] = try #require(
            signs.randomElement(using: &random))
        }
        let message = Redactor.Message(headers: [], body: Data(bytes))
        #expect(
          !redacted(message).body.isEmpty && redacted(message, .disabled).body == message.body)
      }
    }
  }

  @Test(arguments: [
    (#"{"a":"eyJhIjoxfQ.e30.c2ln"}"#, #"{"a":"b"}"#, "$.a has another value."),
    (#"{"name":"password","value":"p1"}"#, #"{"value":"b"}"#, "$.value has another value."),
    (#"{"token":"ETH"}"#, #"{"token":"BTC"}"#, #"$.token is "ETH", not "BTC"."#),
  ])
  func aDifferenceIsMasked(_ sent: String, _ expected: String, _ text: String) throws {
    let (sent, expected) = try (JSON(parsing: Data(sent.utf8)), JSON(parsing: Data(expected.utf8)))
    #expect(expected.difference(from: sent, exact: false) == text)
  }

  @Test func theErrorOfAnUnmatchedRequestIsMasked() async {
    var reply = Reply()
    _ = await failures { reply = await MockNetwork().get("/me?token=ETH&access_token=LEAK") }
    #expect(reply.code == .resourceUnavailable && !"\(reply)".contains("LEAK"))
    #expect((reply.error as? URLError)?.failingURL == url("/me?token=ETH&access_token=***"))
  }

  @Test func aMethodStubMasksByTheSameJudgement() {
    let value = (
      apiKey: "a", token: "ETH", note: filled("ghp_@@"), link: url(filled("/a?sig=@@&d=1"))
    )
    #expect(
      Wording.value(value)
        == #"(apiKey: ***, token: "ETH", note: "ghp_***", link: https://example.com/a?sig=***&d=1)"#
    )
  }
}
