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
    var redactor = Redactor(redaction, learning: [message])
    return redactor.rewrite(message)
  }

  private func response(_ body: String, _ redaction: Redaction = .standard) -> String {
    String(
      decoding: redacted(.init(headers: [], body: Data(body.utf8)), redaction).body, as: UTF8.self)
  }

  private func sent(_ body: String) -> String {
    String(
      decoding: redacted(.init(url: "", headers: [], body: Data(body.utf8))).body, as: UTF8.self)
  }

  private func filled(_ text: String) -> String {
    text.replacingOccurrences(of: "@@", with: Self.random)
  }

  private func questions(about body: String) -> [String] {
    let message = Redactor.Message(headers: [], body: Data(body.utf8))
    return Redactor(.standard, learning: [message]).doubts.names
  }

  private static let credentials = [
    // By shape.
    #"{"a":"sk_live_@@"}"#, "ghp_@@", #"["xoxb-1234-5678-@@"]"#, "use sk-proj-@@ here",
    #"{"pem":"-----BEGIN PRIVATE KEY-----\n@@\nAB==\n-----END PRIVATE KEY-----\n"}"#,
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n@@\n-----END RSA PRIVATE KEY-----",
    #"{"curl":"-H 'X: Bearer @@'"}"#, #"{"u":"postgres://ada:@@@db/x"}"#,
    #"{"eyJhbGciOiJIUzI1NiJ9.e30.@@":1}"#, "https://mainnet.infura.io/v3/@@",
    #"{"hook":"https:\/\/hooks.slack.com\/services\/T0001\/B0001\/@@"}"#,
    // Random, and under a name that can mean nothing else.
    #"{"Password" : "@@"}"#, #"{"body":"{\"access_token\":\"@@\"}"}"#, #"{"api_keys":["@@"]}"#,
    #"mutation { login(name: "a", password: "@@") {id} }"#, "a=1&user%5Bpassword%5D=@@",
    "user[password]=@@&b", "variables=%7B%22password%22%3A%22@@%22%7D",
    "<a><w:Password t='1'>@@</w:Password></a>", "<password><![CDATA[@@]]></password>",
    "db:\n  password: >-\n    @@\n", "export API_KEY = \"@@\"\n", "x = {'oldpassword': '@@'}",
    #"Parameters: {"password"=>"@@"}"#, #"data: {"apiKey":"@@"#,
    #"<div data-user="{&quot;secret&quot;:&quot;@@&quot;}">"#,
    // Or beside one.
    #"[{"name":"password","value":"@@"}]"#, #"{"value":"@@","Key":"api-key"}"#,
    #"<meta content="@@" name="csrf-token">"#, #"{"client_secret":{"value":"@@"}}"#,
    "<dict><key>password</key>\n<string>@@</string></dict>",
    "env:\n- name: DB_PASSWORD\n  value: @@\n", "key=DB_PASSWORD&value=@@",
  ]

  @Test(arguments: credentials)
  func aSecretGoesWithNoQuestion(_ body: String) {
    let text = response(filled(body))
    #expect(!text.contains(Self.random) && text.contains("REDACTED0001"), "\(text)")
    #expect(questions(about: filled(body)) == [])
    let isJSON = { (try? JSON(parsing: Data($0.utf8))) != nil } as (String) -> Bool
    #expect(isJSON(text) == isJSON(body))
  }

  /// The doubtful value stands between `«` and `»`.
  @Test(arguments: [
    // Under a name that may mean a secret.
    ("password", #"{"password":"«Sunflower»"}"#), ("passphrase", #"{"passphrase":"«a b c d»"}"#),
    ("password", "user: ada\npassword: «my @@»\n"), ("Pwd", "Server=a;Pwd=«my word»;"),
    ("access_code", #"{"access_code":"«991823»"}"#), ("motDePasse", #"{"motDePasse":"«Zürich!»"}"#),
    ("app/*", #"{"ingest":"rtmp://example.com/app/«live_8dFM7fReCM0cUjz80eabWcWYY6NZ»"}"#),
    ("pin", #"{"pin":"«493817»"}"#), ("psk", #"{"ssid":"Home","psk":"«BlueOtter-4471»"}"#),
    ("DB_PASS", #"{"Env":["PATH=/bin","DB_PASS=«sunflower»"]}"#),
    ("passwort", "benutzer=ada&passwort=«blume»"), ("token", #"{"token":"«tok-abc»"}"#),
    ("device_code", #"{"device_code":"«@@»"}"#), ("sid", "next=%2Fcb%3Fsid%3D«@@»"),
    ("key", #"{"key":"«7c1e9a52-4b3d-4f86-9a07-d2e5b8c6f143»"}"#),
    ("token", #"{"u":"https://h/x?a=1\u0026token=«@@»"}"#),
    ("jsessionid", #"<a href="/x;jsessionid=«@@»">"#),
    ("SAMLResponse", #"<input name="SAMLResponse" type="hidden" value="«@@»">"#),
    ("* in body", #"[["Authorization","«@@»"]]"#),
    ("* in run", #"{"run":["redis-server","--requirepass","«Hunter2Hunter2»"]}"#),
    ("* in params", #"{"method":"login","params":["ada","«Sunfl0wer99»"]}"#),
    // The user part of a URL.
    ("*@git.example.com", #"{"clone_url":"https://«@@»@git.example.com/a/b.git"}"#),
    ("*@tcp", #"{"dsn":"app:«Sunfl0wer99»@tcp(db:3306)/shop"}"#),
    ("*@db", #"{"url":"jdbc:oracle:thin:scott/«Tiger_2024x»@db:1521/orcl"}"#),
    // Long and random.
    ("d", #"{"kty":"EC","x":"f83OJ3D2xF1Bg8vub9tLe1gHMzV76e8Tus9uPHvRVEU","d":"«@@»"}"#),
    ("* in rows", #"{"columns":["user","api_key"],"rows":[["ada","«@@»"]]}"#),
    ("reset-password/*", #"{"link":"http://localhost:8080/reset-password/«@@»"}"#),
    ("s/*", #"{"url":"https://example.com/s/«@@»"}"#),
    ("preview_token", #"{"preview_token":"«@@»"}"#),
    ("* in note", #"{"note":"Use «@@» from now on"}"#),
    ("* in body", "«@@»"),
    ("* in body", "Your new key is «9f3c1ab7e5d24086b1c7f09e3a5d7c42» now"),
  ])
  func aDoubtfulValueIsAskedAboutOnceAndMasked(_ name: String, _ marked: String) throws {
    let parts = filled(marked).split(omittingEmptySubsequences: false) { "«»".contains($0) }
    let (body, value) = (parts.joined(), String(parts[1]))
    let message = Redactor.Message(headers: [], body: Data(body.utf8))
    let doubts = Redactor(.standard, learning: [message]).doubts
    #expect(doubts.names == [name])
    #expect(doubts.question?.contains(value) == false)
    #expect(!body.masked.contains(value))

    for answer in [Redaction.standard.adding(name), .standard.keeping(name)] {
      #expect(Redactor(answer, learning: [message]).doubts.names == [])
    }
    #expect(response(body, .standard.keeping(name)) == body)
    let text = response(body, .standard.adding(name))
    #expect(
      !text.contains(value) && text.hasPrefix(parts[0]) && text.hasSuffix(parts[2]), "\(text)")
  }

  @Test(arguments: [
    #"{"token":"ETH"}"#, #"{"baseToken":{"symbol":"WETH","decimals":18}}"#,
    #"{"logprobs":[{"token":"Hello","logprob":-0.31}]}"#, #"{"input_cost_per_token":0.000003}"#,
    #"{"authorization":{"amount":1999,"currency":"usd"}}"#,
    #"{"link":"/find?state=CA&code=90210"}"#,
    #"{"nextPageToken":"@@","id":"@@"}"#, #"{"key":"photos/2024/a8Kd92LmQz07Xw31.jpg"}"#,
    #"{"code":"ERR_HTTP2_STREAM_CLOSED","key":"display.theme.colour"}"#,
    #"{"password":null,"secret":"","hasPassword":1,"showPassword":"off"}"#,
    #"{"required":["password","email","name"]}"#, #"{"note":"Invalid password: expired"}"#,
    #"{"query":"mutation($password: String!) {\n login(\n password: $password\n ) {id} }"}"#,
    "<dict><key>password</key><true/><key>name</key><string>Ada</string></dict>",
    #"if("password"===e.type){a({password:e.value})}"#, "id-token: write",
    #"<label>Password</label><input type="password" value="">"#, #"{"password":"********"}"#,
    #"{"keys":[{"kty":"RSA","n":"@@"}]}"#, "The Basic Plan2024 has Bearer certificates-2024.",
    #"{"owner":"7c1e9a52-4b3d-4f86-9a07-d2e5b8c6f143","customer":"cus_NffrFeUfNV2Hib9Qx1"}"#,
    #"{"parent":"9f3c1ab7e5d24086b1c7f09e3a5d7c42aa11bb22","url":"https://h.io/tracks/@@"}"#,
    #"{"remote":"ssh://git@example.com/a.git","author":"mailto:ada99@example.com"}"#,
    #"{"event":"CommSubscriptionChannelTypeShare","data":"data:image/png;base64,@@"}"#,
  ])
  func dataStaysWithNoQuestion(_ body: String) {
    #expect(response(filled(body)) == filled(body))
    #expect(questions(about: filled(body)) == [])
  }

  @Test(arguments: [
    #"{"password":"Mot de passe","resetPassword":"reset"}"#, #"{"errors":{"otp":["incorrect"]}}"#,
    #"{"content":"Try this:\npassword = input()"}"#, #"{"env":{"PWD":"/Users/ada/src"}}"#,
    #"{"token":"EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v","symbol":"USDC"}"#,
    #"{"key":"-Nq3xT7bKp2LmZ9aVc4R"}"#, #"{"cvc":"pass","PW":"Palau"}"#,
  ])
  func dataThatLooksLikeASecretIsNeverChanged(_ body: String) {
    #expect(response(body) == body)
    #expect(questions(about: body) != [])
  }

  @Test(arguments: ["@@", "letmein", "7c1e9a52-4b3d-4f86-9a07-d2e5b8c6f143"])
  func whatTheAppSendsAsACredentialGoesFromTheResponseThatIssuedIt(_ token: String) {
    let issued = Redactor.Message(headers: [], body: Data(filled(#"{"token":"\#(token)"}"#).utf8))
    let header = Field(name: "Authorization", value: filled("Bearer \(token)"))
    var redactor = Redactor(
      .standard, learning: [issued, .init(url: "/me", headers: [header], body: Data())])
    #expect(redactor.doubts.names == [])
    #expect(!String(decoding: redactor.rewrite(issued).body, as: UTF8.self).contains(filled(token)))
    #expect(redactor.standInsOfApp == [])
  }

  @Test func aBodyThatIsOnlyAHashCouldBeAToken() {
    #expect(questions(about: "9f3c1ab7e5d24086b1c7f09e3a5d7c42") == ["* in body"])
  }

  @Test func aWordThatIsAlsoThePasswordIsDoubtful() {
    let login = Redactor.Message(url: "/in", headers: [], body: Data("password=tulip".utf8))
    let reply = Redactor.Message(headers: [], body: Data(#"{"flower":"tulip"}"#.utf8))
    #expect(Redactor(.standard, learning: [login, reply]).doubts.names == ["flower"])
  }

  @Test func anAnswerRaisesNoNewQuestion() {
    let messages = [#"{"pin":"tulip"}"#, #"{"password":"tulip"}"#, #"{"flower":"tulip"}"#].map {
      Redactor.Message(headers: [], body: Data($0.utf8))
    }
    #expect(Redactor(.standard, learning: messages).doubts.names == ["password", "pin"])
    #expect(Redactor(.standard.adding("pin"), learning: messages).doubts.names == [])
  }

  @Test func keepingWhatWasAskedLetsNoSecretOfTheSameNameThrough() {
    let request = Redactor.Message(url: filled("/items?key=AIza@@"), headers: [], body: Data())
    let reply = Redactor.Message(headers: [], body: Data(#"{"key":"-Nq3xT7bKp2LmZ9aVc4R"}"#.utf8))
    #expect(Redactor(.standard, learning: [request, reply]).doubts.names == ["* in key"])

    var redactor = Redactor(.standard.keeping("* in key"), learning: [request, reply])
    #expect(redactor.doubts.names == [])
    #expect(redactor.rewrite(request).url == "/items?key=AIzaREDACTED0001")
    #expect(redactor.rewrite(reply).body == reply.body)
  }

  @Test func aNameIsPastedAsText() {
    let message = Redactor.Message(headers: [], body: Data(#"{"a\"\\(b) pin":"1234"}"#.utf8))
    let question = Redactor(.standard, learning: [message]).doubts.question
    #expect(question?.contains(#".standard.adding("a\"\\(b) pin")"#) == true)
  }

  @Test func aNameIsReadWithoutItsEscapes() {
    #expect(sent("a=1&user%5Bpassword%5D=kite187") == "a=1&user%5Bpassword%5D=REDACTED0001")
  }

  @Test(arguments: [
    (#"{"password":"swordfish","user":"ada"}"#, #"{"password":"REDACTED0001","user":"ada"}"#),
    (#"{"otp":123456,"cvc":"123"}"#, #"{"otp":990000001,"cvc":"990000002"}"#),
    (
      #"{"id_token":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9.c2ln"}"#,
      #"{"id_token":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9.REDACTED0001"}"#
    ),
    (
      #"{"auth_token":"6f1c9a52-0b7e-4d13-9c44-2e8a7d5b3f60"}"#,
      #"{"auth_token":"dedac7ed-0000-4000-8000-000000000001"}"#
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
    #expect(sent(filled(body)) == expected)
  }

  @Test(arguments: [
    ("Authorization", "Basic abc", "Basic REDACTED0001"), ("X-Api-Key", "a b", "REDACTED0001"),
    ("Cookie", "a=1b; c=dark", "a=REDACTED0001; c=REDACTED0002"),
    ("Set-Cookie", "a=b; Path=/", "a=REDACTED0001; Path=/"),
    ("X-Shop-Key", "@@", "REDACTED0001"), ("X-Tenant", "acme", "acme"),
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
    let message = Redactor.Message(headers: [], body: packed(Self.random))
    #expect(redacted(message, .standard.adding("* in body")).body == packed(standIn))
  }

  @Test(arguments: [PropertyListSerialization.PropertyListFormat.xml, .binary])
  func aPropertyListStillDecodes(_ format: PropertyListSerialization.PropertyListFormat) throws {
    let encoder = PropertyListEncoder()
    encoder.outputFormat = format
    let body = redacted(
      .init(url: "", headers: [], body: try encoder.encode(["name": "Ada", "password": "p1"]))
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
