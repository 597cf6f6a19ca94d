// swift-tools-version: 6.0
import PackageDescription

let package = Package(
  name: "Benchmarks",
  platforms: [.macOS(.v13)],
  dependencies: [.package(name: "Understudy", path: "../.."), .package(path: "../../Samples")],
  targets: [
    .executableTarget(
      name: "Benchmarks",
      dependencies: [.product(name: "Understudy", package: "Understudy")]
        + ["Races", "Search", "RetryingClient", "Commute"].map {
          .product(name: $0, package: "Samples")
        }),
    .testTarget(
      name: "LargeSuite", dependencies: [.product(name: "Understudy", package: "Understudy")]),
  ]
)
