/// Something that the device tells the app.
enum DelegateCall {
  typealias Completion = @Sendable ((any Error)?) -> Void

  case authorizationChanged
  case fix(Location, isCached: Bool = false)
  case failure(any Error)
  case heading(Heading)
  case monitoringStarted(CircularRegion)
  case monitoringFailed(CircularRegion, LocationError)
  case crossing(CircularRegion, isEntry: Bool)
  case state(RegionState, of: CircularRegion)
  /// The end of a request for full accuracy, which goes to a closure.
  case completion(Completion, (any Error)?)

  func make(to delegate: (any LocationFetcherDelegate)?, from fetcher: any LocationFetcher) {
    switch self {
    case .authorizationChanged: delegate?.locationFetcherDidChangeAuthorization(fetcher)
    case .fix(let fix, _): delegate?.locationFetcher(fetcher, didUpdateLocations: [fix])
    case .failure(let error): delegate?.locationFetcher(fetcher, didFailWithError: error)
    case .heading(let heading): delegate?.locationFetcher(fetcher, didUpdateHeading: heading)
    case .monitoringStarted(let region):
      delegate?.locationFetcher(fetcher, didStartMonitoringFor: region)
    case .monitoringFailed(let region, let error):
      delegate?.locationFetcher(fetcher, monitoringDidFailFor: region, withError: error)
    case .crossing(let region, isEntry: true):
      delegate?.locationFetcher(fetcher, didEnterRegion: region)
      delegate?.locationFetcher(fetcher, didDetermineState: .inside, for: region)
    case .crossing(let region, isEntry: false):
      delegate?.locationFetcher(fetcher, didExitRegion: region)
      delegate?.locationFetcher(fetcher, didDetermineState: .outside, for: region)
    case .state(let state, let region):
      delegate?.locationFetcher(fetcher, didDetermineState: state, for: region)
    case .completion(let completion, let error): completion(error)
    }
  }

  var transcriptLine: String? {
    switch self {
    case .fix(let fix, let isCached): isCached ? "cached fix \(fix)" : "fix \(fix)"
    case .failure(let error): "failed: \(describe(error))"
    case .heading(let heading): "heading \(heading.magneticHeading)°"
    case .monitoringFailed(let region, let error): "monitoring \(region.name) failed: \(error)"
    case .crossing(let region, let isEntry): "\(isEntry ? "entered" : "left") \(region.name)"
    case .authorizationChanged, .monitoringStarted, .state, .completion: nil
    }
  }
}

extension CircularRegion {
  var name: String { "region \(identifier.debugDescription)" }
}

/// Names an error for the transcript, without running the user's code or showing an address.
func describe(_ error: any Error) -> String {
  (error as? LocationError)?.description ?? "\(type(of: error))"
}
