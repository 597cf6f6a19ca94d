// swift-tools-version: 6.0
import PackageDescription

// MARK: - The library

/// Each kind of side effect has a seam module for apps, a mocks module for tests, and its tests.
let kinds = ["Notification", "Timer", "Location", "Network"]

let products =
  kinds.flatMap { ["\($0)Seams", "\($0)Mocks"] } + [
    "UnderstudyCore", "Understudy", "UnderstudySimulation",
  ]

/// With `UNDERSTUDY_APPLE_WAYS` set, the simulation on Linux uses only what Apple's systems have.
let usesAppleWays = Context.environment["UNDERSTUDY_APPLE_WAYS"] != nil
let defines = usesAppleWays ? [] : ["REACHES_LIBRARIES"]
let simulationSettings = defines.map { SwiftSetting.define($0, .when(platforms: [.linux])) }

func named(_ names: [String]) -> [Target.Dependency] { names.map { .byName(name: $0) } }

func targets(of kind: String) -> [Target] {
  let zlib = kind == "Network" ? ["CUnderstudyZlib"] : []
  return [
    .target(name: "\(kind)Seams"),
    .target(name: "\(kind)Mocks", dependencies: named(["\(kind)Seams", "UnderstudyCore"] + zlib)),
    .testTarget(
      name: "\(kind)MocksTests", dependencies: named(["\(kind)Mocks", "TestSupport"]),
      exclude: kind == "Network" ? ["Fixtures"] : []),
  ]
}

let library: [Target] =
  kinds.flatMap(targets) + [
    .target(name: "UnderstudyCore"),
    .systemLibrary(name: "CUnderstudyZlib", providers: [.apt(["zlib1g-dev"])]),
    .target(
      name: "Understudy", dependencies: named(["UnderstudyCore"] + kinds.map { "\($0)Mocks" })),
    .target(
      name: "CUnderstudySimulation",
      cSettings: defines.map { .define($0, .when(platforms: [.linux])) }),
    .target(
      name: "UnderstudySimulation", dependencies: ["Understudy", "CUnderstudySimulation"],
      swiftSettings: simulationSettings),
    .target(name: "TestSupport", dependencies: ["UnderstudyCore"], path: "Tests/TestSupport"),
    .target(name: "TestWorkloads", dependencies: ["UnderstudyCore"], path: "Tests/TestWorkloads"),
    .testTarget(name: "UnderstudyCoreTests", dependencies: ["TestSupport", "TestWorkloads"]),
    .testTarget(name: "UnderstudyTests", dependencies: ["Understudy", "TestSupport"]),
  ]

// MARK: - Targets for contributors

/// A small app that depends on the seams of `kinds`, and its tests. Both see only the public API.
func sample(
  _ name: String, in folder: String = "Samples", kinds: [String] = [], testedWith modules: [String],
  resources: [Resource]? = nil
) -> [Target] {
  [
    .target(
      name: name, dependencies: named(kinds.map { "\($0)Seams" }),
      path: "\(folder)/Sources/\(name)", packageAccess: false),
    .testTarget(
      name: "\(name)Tests", dependencies: named([name] + modules),
      path: "\(folder)/Tests/\(name)Tests", resources: resources, packageAccess: false),
  ]
}

let samples: [[Target]] = [
  sample("Login", testedWith: ["UnderstudyCore"]),
  sample("TodoClient", kinds: ["Network", "Location"], testedWith: ["Understudy"]),
  sample(
    "Receipts", kinds: ["Network"], testedWith: ["NetworkMocks"], resources: [.copy("Fixtures")]),
  sample("PointsOfInterest", kinds: kinds, testedWith: ["Understudy"]),
  sample("Search", kinds: ["Network"], testedWith: ["NetworkMocks"]),
  sample("RetryingClient", kinds: ["Timer", "Network"], testedWith: ["Understudy"]),
  sample("Chat", kinds: ["Network"], testedWith: ["NetworkMocks"]),
  sample("Commute", kinds: kinds, testedWith: ["Understudy"]),
  sample(
    "RunTracker", kinds: ["Location"], testedWith: ["LocationMocks"],
    resources: [.copy("Fixtures")]),
  sample("Races", kinds: ["Timer", "Network"], testedWith: ["RaceScenarios"]),
  [
    .target(
      name: "RaceScenarios", dependencies: ["Races", "Understudy"],
      path: "Samples/Tests/RaceScenarios", packageAccess: false)
  ],
]

let simulatedSamples: [[Target]] = [
  sample("PlainApp", in: "Samples/Simulated", testedWith: ["UnderstudySimulation"]),
  sample("Habits", in: "Samples/Simulated", testedWith: ["UnderstudySimulation"]),
  sample("LockRaces", in: "Samples/Simulated", testedWith: ["UnderstudySimulation"]),
  sample(
    "TaskRaces", in: "Samples/Simulated", testedWith: ["UnderstudySimulation", "TaskRaceScenarios"]),
  [
    .target(
      name: "TaskRaceScenarios", dependencies: ["TaskRaces"],
      path: "Samples/Simulated/Tests/TaskRaceScenarios", packageAccess: false)
  ],
]

let swizzling = usesAppleWays ? ["Swizzling"] : []
let symbolsMap = "\(Context.packageDirectory)/Tests/Simulation/AppleWays/symbols.map"

let others: [Target] = [
  .testTarget(
    name: "SimulationTests",
    dependencies: named(["SimulationScenarios", "TestSupport", "TestWorkloads"] + swizzling),
    path: "Tests/Simulation/Tests/SimulationTests", swiftSettings: simulationSettings),
  .target(
    name: "SimulationScenarios", dependencies: ["UnderstudySimulation", "LockRaces"],
    path: "Tests/Simulation/Scenarios"),
  .target(name: "CSwizzling", path: "Tests/Simulation/AppleWays/CSwizzling"),
  .target(
    name: "Swizzling", dependencies: ["CSwizzling", "CUnderstudySimulation"],
    path: "Tests/Simulation/AppleWays/Swizzling",
    linkerSettings: [
      .unsafeFlags(["-use-ld=lld", "-Xlinker", "--version-script=\(symbolsMap)", "-Xlinker", "-E"])
    ]),
  .executableTarget(
    name: "Benchmarks",
    dependencies: named(
      ["SimulationScenarios", "RaceScenarios", "TaskRaceScenarios", "TestWorkloads"]
        + ["PlainApp", "Search", "RetryingClient", "Commute"] + swizzling),
    path: "Tests/Benchmarks"),
  .testTarget(name: "LargeSuite", dependencies: ["Understudy", "TestSupport"]),
]

/// The stand-ins for Apple's modules that make each module's `canImport` true on Linux.
let standIns = [
  "UnderstudyCore": ["DarwinStandIn"], "TimerSeams": ["Combine"],
  "NetworkSeams": ["ObjectiveC", "Network"], "LocationSeams": ["CoreLocation", "MapKit"],
]

let adapters: [Target] =
  standIns.values.joined().sorted().map {
    .target(
      name: $0, dependencies: $0 == "MapKit" ? ["CoreLocation"] : [],
      path: "Tests/Adapters/StandIns/\($0)")
  }
  + ["Core", "Timer", "Location", "Network"].map {
    .testTarget(
      name: "\($0)AdapterTests",
      dependencies: named([$0 == "Core" ? "UnderstudyCore" : "\($0)Mocks", "TestSupport"]),
      path: "Tests/Adapters/Tests/\($0)AdapterTests")
  }

// MARK: - Choosing targets

// SwiftPM links all the tests of a package into one binary, and linking the simulation replaces
// functions in the whole binary. So the package holds only the library and its own tests, unless
// UNDERSTUDY_TARGETS names targets or groups, with commas between them. `.ci/test` sets it.
let groups: [String: [Target]] = [
  "Library": library, "Samples": samples.flatMap { $0 },
  "SimulatedSamples": simulatedSamples.flatMap { $0 }, "Adapters": adapters,
]
let everything = groups.values.joined() + others

var wanted = (Context.environment["UNDERSTUDY_TARGETS"] ?? "Library").split(separator: ",")
  .flatMap { groups[String($0)]?.map(\.name) ?? [String($0)] }
if adapters.contains(where: { wanted.contains($0.name) }) {
  for target in library { target.dependencies += named(standIns[target.name] ?? []) }
} else if usesAppleWays {
  for target in library where target.name == "TimerSeams" { target.dependencies += ["Combine"] }
}

var chosen: [String: Target] = [:]
while let name = wanted.popLast() {
  guard let target = everything.first(where: { $0.name == name }) else {
    fatalError("UNDERSTUDY_TARGETS names \(name), which is no target or group in Package.swift.")
  }
  guard chosen.updateValue(target, forKey: name) == nil else { continue }
  for case .byNameItem(let dependency, _) in target.dependencies { wanted.append(dependency) }
}

let package = Package(
  name: "Understudy",
  platforms: [.iOS(.v16), .macOS(.v13), .tvOS(.v16), .watchOS(.v9), .visionOS(.v1)],
  products: products.filter(chosen.keys.contains).map { .library(name: $0, targets: [$0]) },
  targets: chosen.values.sorted { $0.name < $1.name },
  swiftLanguageModes: [.v6]
)
