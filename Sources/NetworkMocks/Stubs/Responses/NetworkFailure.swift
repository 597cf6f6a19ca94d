import Foundation

/// A way in which a call to a server fails.
///
/// Run one test over `allCases` to cover a client's error handling:
///
/// ```swift
/// @Test(arguments: NetworkFailure.allCases)
/// func showsAnError(_ failure: NetworkFailure) async {
///   let network = MockNetwork()
///   network.stub("api.example.com").fail(failure)
/// }
/// ```
public struct NetworkFailure: Hashable, Sendable, CaseIterable, CustomStringConvertible {
  private enum Effect: Hashable {
    case status(Int)
    case transport(URLError.Code)
    case emptyBody, cutOffBody, html
  }

  /// The failure's name, such as "404 not found".
  public let description: String
  private let effect: Effect

  private init(_ description: String, _ effect: Effect) {
    self.description = description
    self.effect = effect
  }

  /// The status of the response, or `nil` if none arrives. It is 200 where the body is at fault.
  public var statusCode: Int? {
    switch effect {
    case .status(let code): code
    case .transport: nil
    case .emptyBody, .cutOffBody, .html: 200
    }
  }

  /// The code of the `URLError` that the request fails with, or `nil` if a response arrives.
  public var urlErrorCode: URLError.Code? {
    if case .transport(let code) = effect { code } else { nil }
  }

  /// Status 400.
  public static let badRequest: Self = Self("400 bad request", .status(400))
  /// Status 401.
  public static let unauthorized: Self = Self("401 unauthorized", .status(401))
  /// Status 403.
  public static let forbidden: Self = Self("403 forbidden", .status(403))
  /// Status 404.
  public static let notFound: Self = Self("404 not found", .status(404))
  /// Status 408.
  public static let requestTimeout: Self = Self("408 request timeout", .status(408))
  /// Status 429, with `Retry-After: 1`.
  public static let tooManyRequests: Self = Self("429 too many requests", .status(429))
  /// Status 500.
  public static let serverError: Self = Self("500 server error", .status(500))
  /// Status 503, with `Retry-After: 1`.
  public static let serviceUnavailable: Self = Self("503 service unavailable", .status(503))
  /// Status 504.
  public static let gatewayTimeout: Self = Self("504 gateway timeout", .status(504))
  /// `URLError.timedOut`, without the wait. To let the time pass, use `neverRespond()`.
  public static let timeout: Self = Self("timeout", .transport(.timedOut))
  /// `URLError.notConnectedToInternet`.
  public static let offline: Self = Self("offline", .transport(.notConnectedToInternet))
  /// `URLError.cannotFindHost`.
  public static let dnsFailure: Self = Self("DNS failure", .transport(.cannotFindHost))
  /// `URLError.networkConnectionLost`.
  public static let connectionLost: Self = Self(
    "lost connection", .transport(.networkConnectionLost))
  /// `URLError.serverCertificateUntrusted`.
  public static let badCertificate: Self = Self(
    "bad certificate", .transport(.serverCertificateUntrusted))
  /// Status 200 and a JSON type, but no body.
  public static let emptyBody: Self = Self("empty body", .emptyBody)
  /// Status 200 and the first half of the body that was chained before, or else the start of a
  /// JSON object.
  public static let cutOffBody: Self = Self("cut-off body", .cutOffBody)
  /// Status 200 and a web page, as from a captive portal.
  public static let htmlBody: Self = Self("HTML where JSON was expected", .html)

  /// Every failure: the statuses, then the transport errors, then the bad bodies.
  public static let allCases: [NetworkFailure] = [
    badRequest, unauthorized, forbidden, notFound, requestTimeout, tooManyRequests, serverError,
    serviceUnavailable, gatewayTimeout, timeout, offline, dnsFailure, connectionLost,
    badCertificate, emptyBody, cutOffBody, htmlBody,
  ]

  /// Replaces what the plan answers, and keeps when it does.
  func apply(to plan: inout ResponsePlan) {
    var failed = ResponsePlan(
      statusCode: statusCode ?? 200, contentType: "application/json", rules: plan.rules,
      conditions: plan.conditions, isFailure: true)
    switch effect {
    case .status(let code):
      failed.body = Data(#"{"error":"\#(description)"}"#.utf8)
      if code == 429 || code == 503 { failed.headers["Retry-After"] = "1" }
    case .transport(let code): failed.source = .transportFailure(code)
    case .emptyBody: break
    case .cutOffBody:
      let half = Data(plan.body.prefix(plan.body.count / 2))
      failed.body = half.isEmpty ? Data(#"{"id":1,"na"#.utf8) : half
    case .html:
      let page = "<!DOCTYPE html><html><body><h1>Sign in to use this network</h1></body></html>"
      failed.setBody(Data(page.utf8), type: "text/html; charset=utf-8")
    }
    plan = failed
  }
}
