import Foundation

/// The routes of requests whose protocol has not been made yet.
///
/// On Linux a session asks its protocol classes inside `resume()`, where the sender is known. If it
/// has a cache, it makes the protocol later, on a queue that knows nothing of the sender.
final class PendingRoutes: Sendable {
  private let routes = Locked<[String?: ArraySlice<Route>]>([:])

  /// A check of the requests waits for this one from now on.
  func add(_ route: Route, for request: URLRequest) {
    var route = route
    route.intake = route.server.map { Route.Intake($0) }
    routes.withLock { $0[request.url?.absoluteString, default: []].append(route) }
  }

  func take(for request: URLRequest) -> Route? {
    routes.withLock { routes in
      guard !routes.isEmpty else { return nil }
      let key = request.url?.absoluteString
      defer { if routes[key]?.isEmpty == true { routes[key] = nil } }
      return routes[key]?.popFirst()
    }
  }
}
