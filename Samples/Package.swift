// swift-tools-version: 6.0
import PackageDescription

/// A small app that depends on the seams of `kinds`, and its tests, which depend on their mocks.
func sample(_ name: String, kinds: [String], testResources: [Resource] = []) -> [Target] {
  let seams = kinds.map { Target.Dependency.product(name: "\($0)Seams", package: "Understudy") }
  let mocks =
    kinds.count == 1 ? "\(kinds[0])Mocks" : kinds.isEmpty ? "UnderstudyCore" : "Understudy"
  return [
    .target(name: name, dependencies: seams),
    .testTarget(
      name: "\(name)Tests",
      dependencies: [.target(name: name), .product(name: mocks, package: "Understudy")],
      resources: testResources
    ),
  ]
}

let targets = [
  sample("Login", kinds: []),
  sample("TodoClient", kinds: ["Network", "Location"]),
  sample("Receipts", kinds: ["Network"], testResources: [.copy("Fixtures")]),
  sample("PointsOfInterest", kinds: ["Notification", "Timer", "Location", "Network"]),
  sample("Search", kinds: ["Network"]),
  sample("RetryingClient", kinds: ["Timer", "Network"]),
  sample("Chat", kinds: ["Network"]),
  sample("Commute", kinds: ["Notification", "Timer", "Location", "Network"]),
  sample("RunTracker", kinds: ["Location"], testResources: [.copy("Fixtures")]),
  sample("Races", kinds: ["Timer", "Network"]),
].flatMap { $0 }

let package = Package(
  name: "Samples",
  platforms: [.iOS(.v16), .macOS(.v13)],
  // The benchmark drives these apps too.
  products: targets.filter { !$0.isTest }.map { .library(name: $0.name, targets: [$0.name]) },
  dependencies: [.package(name: "Understudy", path: "..")],
  targets: targets
)
