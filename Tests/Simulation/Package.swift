// swift-tools-version: 6.0
import PackageDescription

// SwiftPM links all the tests of a package into one binary. These are apart, so that the others run
// with nothing replaced. `Sources` links to the real modules.

let kinds = ["Notification", "Timer", "Location", "Network"]

func targets(of kind: String) -> [Target] {
  let extras: [Target.Dependency] = kind == "Network" ? ["CUnderstudyZlib"] : []
  return [
    .target(name: "\(kind)Seams"),
    .target(
      name: "\(kind)Mocks",
      dependencies: [.target(name: "\(kind)Seams"), "UnderstudyCore"] + extras),
  ]
}

// With UNDERSTUDY_APPLE_WAYS set, Linux uses only what Apple's systems have.
let usesAppleWays = Context.environment["UNDERSTUDY_APPLE_WAYS"] != nil
let reaches = usesAppleWays ? [] : ["REACHES_LIBRARIES"]
let cSettings = reaches.map { CSetting.define($0, .when(platforms: [.linux])) }
let swiftSettings = reaches.map { SwiftSetting.define($0, .when(platforms: [.linux])) }
let standIns: [Target] =
  !usesAppleWays
  ? []
  : [
    .target(name: "CSwizzling", path: "AppleWays/CSwizzling"),
    .target(
      name: "Swizzling", dependencies: ["CSwizzling", "CUnderstudySimulation"],
      path: "AppleWays/Swizzling",
      linkerSettings: [
        .unsafeFlags([
          "-use-ld=lld", "-Xlinker",
          "--version-script=\(Context.packageDirectory)/AppleWays/symbols.map",
        ])
      ]),
  ]
let swizzling: [Target.Dependency] = usesAppleWays ? ["Swizzling"] : []

let package = Package(
  name: "Simulation",
  platforms: [.iOS(.v16), .macOS(.v13)],
  targets: kinds.flatMap(targets) + standIns + [
    .target(name: "UnderstudyCore"),
    .systemLibrary(name: "CUnderstudyZlib"),
    .target(name: "Understudy", dependencies: kinds.map { .target(name: "\($0)Mocks") }),
    .target(name: "CUnderstudySimulation", cSettings: cSettings),
    .target(
      name: "UnderstudySimulation", dependencies: ["Understudy", "CUnderstudySimulation"],
      swiftSettings: swiftSettings),
    .target(name: "TestSupport", dependencies: ["UnderstudyCore"], path: "Tests/TestSupport"),
    .testTarget(
      name: "SimulationTests",
      dependencies: ["UnderstudySimulation", "TestSupport", "LockRaces"] + swizzling,
      swiftSettings: swiftSettings),
    .target(name: "PlainApp", path: "Samples/PlainApp"),
    .target(name: "TaskRaces", path: "Samples/TaskRaces"),
    .target(name: "LockRaces", path: "Samples/LockRaces"),
    .executableTarget(
      name: "Benchmarks",
      dependencies: ["UnderstudySimulation", "PlainApp", "TaskRaces", "LockRaces"] + swizzling,
      path: "Benchmarks"),
  ]
)
