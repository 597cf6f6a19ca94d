import Foundation

extension Date {
  /// Reads a date as HTTP writes it. Foundation knows all its forms, but only for a cookie.
  init?(httpText text: String) {
    guard let url = URL(string: "https://example.com"),
      let date = HTTPCookie.cookies(
        withResponseHeaderFields: ["Set-Cookie": "a=b; Expires=\(text)"], for: url
      ).first?.expiresDate
    else { return nil }
    self = date
  }
}
