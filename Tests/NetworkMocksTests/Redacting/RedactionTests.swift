import Foundation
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
      #"{"credentials":{"a":["x",1],"b":"y"},"c":"z"}"#,
      #"{"credentials":{"a":["REDACTED",0],"b":"REDACTED"},"c":"z"}"#
    ),
    (#"[{"a":{"refresh_token":"x"}},"y"]"#, #"[{"a":{"refresh_token":"REDACTED"}},"y"]"#),
    (#"{"next":"https://a.com/?sig=x&p=2"}"#, #"{"next":"https://a.com/?sig=REDACTED&p=2"}"#),
    (#"data: {"apiKey":"cut"#, #"data: {"apiKey":"REDACTED""#),
    (
      "grant_type=x&code=y&user%5Bpassword%5D=z",
      "grant_type=x&code=REDACTED&user%5Bpassword%5D=REDACTED"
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
    #"{"token_type":"Bearer","nextPageToken":"a","key":"k","code":7}"#, "code=US", "\u{0}&token=a",
  ])
  func harmlessBodiesStay(_ body: String) {
    var redactor = Redactor(.standard)
    #expect(redactor.body(Data(body.utf8), contentType: nil) == Data(body.utf8))
  }

  @Test func multipartFields() {
    func body(_ password: String) -> Data {
      let parts = [("password", password), ("meta", #"{"token":"\#(password)"}"#), ("name", "ada")]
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
}
