// swift-tools-version: 6.0
import PackageDescription

// These apps know nothing of Understudy. Their tests have a package of their own, because linking
// UnderstudySimulation replaces functions in the whole test binary.
let package = Package(
  name: "Simulated",
  platforms: [.iOS(.v16), .macOS(.v13)],
  dependencies: [.package(name: "Understudy", path: "../..")],
  targets: ["PlainApp", "TaskRaces", "LockRaces"].flatMap { name -> [Target] in
    [
      .target(name: name),
      .testTarget(
        name: "\(name)Tests",
        dependencies: [
          .target(name: name), .product(name: "UnderstudySimulation", package: "Understudy"),
        ]),
    ]
  }
)
