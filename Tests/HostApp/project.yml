# XcodeGen makes the project from this. The workflow tests it on a simulator.
name: Host
options:
  bundleIdPrefix: org.example
  deploymentTarget: { iOS: "17.0" }
settings: { SWIFT_VERSION: "6", GENERATE_INFOPLIST_FILE: true, CODE_SIGNING_ALLOWED: false }
packages:
  Understudy: { path: ../.. }
targets:
  Kit: { type: framework, platform: iOS, sources: Kit }
  Host:
    type: application
    platform: iOS
    sources: App
    dependencies: [{ target: Kit }]
    scheme: { testTargets: [HostTests] }
  HostTests:
    type: bundle.unit-test
    platform: iOS
    sources: Tests
    dependencies: [{ target: Host }, { package: Understudy, product: UnderstudySimulation }]
