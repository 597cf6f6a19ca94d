import Foundation

/// Names errors in the transcript, the same way on every platform and without their details.
enum ErrorNames {
  static func name(of error: any Error) -> String {
    guard let code = (error as? URLError)?.code else { return "\(type(of: error))" }
    return "URLError" + (names[code].map { ".\($0)" } ?? " \(code.rawValue)")
  }

  private static let names: [URLError.Code: String] = [
    .badServerResponse: "badServerResponse", .badURL: "badURL", .cancelled: "cancelled",
    .cannotConnectToHost: "cannotConnectToHost", .cannotFindHost: "cannotFindHost",
    .dnsLookupFailed: "dnsLookupFailed", .httpTooManyRedirects: "httpTooManyRedirects",
    .networkConnectionLost: "networkConnectionLost",
    .notConnectedToInternet: "notConnectedToInternet", .resourceUnavailable: "resourceUnavailable",
    .secureConnectionFailed: "secureConnectionFailed",
    .serverCertificateUntrusted: "serverCertificateUntrusted", .timedOut: "timedOut",
  ]
}
