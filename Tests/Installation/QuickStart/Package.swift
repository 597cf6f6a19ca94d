// swift-tools-version: 6.0
import PackageDescription

let package = Package(
  name: "Weather",
  platforms: [.iOS(.v16), .macOS(.v13)],
  dependencies: [.package(path: "../Understudy")],
  targets: [
    .testTarget(
      name: "WeatherTests",
      dependencies: [.product(name: "UnderstudySimulation", package: "Understudy")])
  ]
)
