// swift-tools-version: 6.0
import PackageDescription

// Compiles and drives the Apple-only adapters where there is no Apple SDK. `Sources` links to the
// real modules, and each stand-in makes their `canImport` true.

func targets(of kind: String, standIn: String, using more: [Target.Dependency] = []) -> [Target] {
  [
    .target(name: standIn, path: "StandIns/\(standIn)"),
    .target(
      name: "\(kind)Seams",
      dependencies: [.target(name: standIn)] + (kind == "Location" ? ["MapKit"] : [])),
    .target(
      name: "\(kind)Mocks",
      dependencies: [.target(name: "\(kind)Seams"), .target(name: standIn), "UnderstudyCore"] + more
    ),
    .testTarget(
      name: "\(kind)AdapterTests", dependencies: [.target(name: "\(kind)Mocks"), "TestSupport"]),
  ]
}

let package = Package(
  name: "Adapters",
  targets: [
    .target(name: "DarwinStandIn", path: "StandIns/DarwinStandIn"),
    .target(name: "UnderstudyCore", dependencies: ["DarwinStandIn"]),
    .testTarget(name: "CoreAdapterTests", dependencies: ["UnderstudyCore"]),
    .systemLibrary(name: "CUnderstudyZlib"),
    .target(name: "MapKit", dependencies: ["CoreLocation"], path: "StandIns/MapKit"),
    .target(name: "TestSupport", dependencies: ["UnderstudyCore"]),
  ] + targets(of: "Location", standIn: "CoreLocation") + targets(of: "Timer", standIn: "Combine")
    + targets(of: "Network", standIn: "ObjectiveC", using: ["CUnderstudyZlib"])
)
