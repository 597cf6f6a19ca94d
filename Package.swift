// swift-tools-version: 6.0
import PackageDescription

/// Each kind of side effect has a seam module for apps, a mocks module for tests, and its tests.
let kinds = ["Notification", "Timer", "Location", "Network"]

let libraries =
  kinds.flatMap { ["\($0)Seams", "\($0)Mocks"] } + [
    "UnderstudyCore", "Understudy", "UnderstudySimulation",
  ]

func targets(of kind: String) -> [Target] {
  [
    .target(name: "\(kind)Seams"),
    .target(
      name: "\(kind)Mocks",
      dependencies: [.target(name: "\(kind)Seams"), "UnderstudyCore"]
        + (kind == "Network" ? ["CUnderstudyZlib"] : [])
    ),
    .testTarget(
      name: "\(kind)MocksTests",
      dependencies: [.target(name: "\(kind)Mocks"), "TestSupport"],
      exclude: kind == "Network" ? ["Fixtures"] : []
    ),
  ]
}

let package = Package(
  name: "Understudy",
  platforms: [.iOS(.v16), .macOS(.v13), .tvOS(.v16), .watchOS(.v9), .visionOS(.v1)],
  products: libraries.map { .library(name: $0, targets: [$0]) },
  targets: kinds.flatMap(targets) + [
    .target(name: "UnderstudyCore"),
    .systemLibrary(name: "CUnderstudyZlib", providers: [.apt(["zlib1g-dev"])]),
    .target(
      name: "Understudy",
      dependencies: ["UnderstudyCore"] + kinds.map { .target(name: "\($0)Mocks") }
    ),
    // No test target here depends on these two, since linking them replaces functions in the whole
    // test binary. Their tests are in Tests/Simulation.
    .target(
      name: "CUnderstudySimulation",
      cSettings: [.define("REACHES_LIBRARIES", .when(platforms: [.linux]))]),
    .target(
      name: "UnderstudySimulation", dependencies: ["Understudy", "CUnderstudySimulation"],
      swiftSettings: [.define("REACHES_LIBRARIES", .when(platforms: [.linux]))]),
    .target(name: "TestSupport", dependencies: ["UnderstudyCore"], path: "Tests/TestSupport"),
    .testTarget(name: "UnderstudyCoreTests", dependencies: ["UnderstudyCore", "TestSupport"]),
    .testTarget(name: "UnderstudyTests", dependencies: ["Understudy", "TestSupport"]),
  ],
  swiftLanguageModes: [.v6]
)
