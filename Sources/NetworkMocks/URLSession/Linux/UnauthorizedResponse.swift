#if canImport(FoundationNetworking)
  import Foundation

  /// A 401 that swift-corelibs-foundation does not act on.
  ///
  /// When a protocol finishes with a Basic challenge, Foundation hangs, or retries on the real
  /// network. It does neither if the response has no URL, so this one has none during that call.
  /// Sendable because `Locked` guards what it adds.
  final class UnauthorizedResponse: HTTPURLResponse, @unchecked Sendable {
    private let hiddenFrom = Locked<pthread_t?>(nil)

    override var url: URL? {
      hiddenFrom.value == pthread_self() ? nil : super.url
    }

    static func wrapping(_ response: HTTPURLResponse) -> HTTPURLResponse {
      guard response.statusCode == 401, let url = response.url else { return response }
      #if compiler(>=6.1)
        let headers = response.allHeaderFields as? [String: String]
      #else
        // This Foundation reads past the end of a bare scheme, and of Basic's unquoted last word.
        // swift-corelibs-foundation mended that in f1b2fb275, which is in its release 6.1.
        let overrun = #"(^|,) *(basic\b.*[^" ]|[^ ,="]+)$"#
        var fields = HeaderFields(of: response)
        if let offer = fields["WWW-Authenticate"],
          offer.range(of: overrun, options: [.regularExpression, .caseInsensitive]) != nil
        {
          fields["WWW-Authenticate"] = offer + " "
        }
        let headers = fields.dictionary
      #endif
      return Self(url: url, statusCode: 401, httpVersion: "HTTP/1.1", headerFields: headers)
        ?? response
    }

    /// Finishes a load. Other threads, such as the one that gets the response, still see its URL.
    static func finish(_ loader: URLProtocol, after response: HTTPURLResponse?) {
      let hiddenFrom = (response as? Self)?.hiddenFrom
      hiddenFrom?.replace(with: pthread_self())
      loader.client?.urlProtocolDidFinishLoading(loader)
      hiddenFrom?.replace(with: nil)
    }
  }
#endif
