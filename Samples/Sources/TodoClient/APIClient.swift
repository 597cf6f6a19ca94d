import Foundation
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

public enum LoginError: Error {
  case transport(any Error)
  case noData
  case invalidJSON
}

/// A client in the completion-handler style, over any session.
public struct APIClient: Sendable {
  private struct Answer: Decodable {
    let token: String
  }

  private let session: any SessionProtocol

  public init(session: any SessionProtocol = URLSession.shared) {
    self.session = session
  }

  public func logIn(
    name: String, password: String,
    completion: @escaping @Sendable (Result<String, LoginError>) -> Void
  ) {
    var components = URLComponents()
    components.scheme = "https"
    components.host = "awesometodos.com"
    components.path = "/login"
    components.queryItems = [
      URLQueryItem(name: "username", value: name), URLQueryItem(name: "password", value: password),
    ]
    // URLComponents leaves a plus sign alone, and servers read it as a space.
    components.percentEncodedQuery = components.percentEncodedQuery?
      .replacingOccurrences(of: "+", with: "%2B")
    guard let url = components.url else {
      return completion(.failure(.transport(URLError(.badURL))))
    }

    let task = session.dataTask(with: url) { data, _, error in
      completion(Self.token(from: data, error: error))
    }
    task.resume()
  }

  private static func token(from data: Data?, error: (any Error)?) -> Result<String, LoginError> {
    if let error { return .failure(.transport(error)) }
    guard let data, !data.isEmpty else { return .failure(.noData) }
    return Result { try JSONDecoder().decode(Answer.self, from: data).token }
      .mapError { _ in .invalidJSON }
  }
}
