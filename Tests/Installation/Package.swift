// swift-tools-version: 6.0
import PackageDescription

// A user's package. `.ci/installation` copies it out of the checkout and builds it in several ways,
// which these variables choose.
let setting = Context.environment
let understudy: Package.Dependency =
  setting["URL"].map { .package(url: $0, from: "0.1.0") }
  ?? .package(name: "Understudy", path: setting["FOLDER"] ?? "../..")
let kinds = ["Notification", "Timer", "Location", "Network"]

func product(_ name: String) -> Target.Dependency { .product(name: name, package: "Understudy") }

func tests(of kind: String, using module: String) -> Target {
  .testTarget(
    name: "\(kind)Tests", dependencies: [product(module)],
    swiftSettings: setting["ISOLATION"] == "main" ? [.define("MAIN_ACTOR")] : [])
}

let everything =
  kinds.map { tests(of: $0, using: "\($0)Mocks") } + [
    tests(of: "Core", using: "Understudy"),
    .executableTarget(name: "SeamsOnlyApp", dependencies: kinds.map { product("\($0)Seams") }),
  ]

let oneKind = setting["KIND"].map {
  [tests(of: $0, using: $0 == "Simulation" ? "UnderstudySimulation" : "\($0)Mocks")]
}

let package = Package(
  name: "Installation",
  platforms: [.iOS(.v16), .macOS(.v13)],
  dependencies: [understudy],
  targets: oneKind ?? everything,
  swiftLanguageModes: [setting["MODE"] == "5" ? .v5 : .v6]
)
