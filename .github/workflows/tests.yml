name: Tests

on:
  push:
    branches: [main]
  pull_request:

jobs:
  linux:
    runs-on: ubuntu-latest
    container: swift:6.3
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
      - run: bash .ci/full

  other-swift:
    runs-on: ubuntu-latest
    container: swift:${{ matrix.swift }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        swift: ["6.0", "6.1", "6.2", "6.4"]
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/prepare
      - run: bash .ci/test

  macos:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { xcode: "16.4", runner: macos-15 }
          - { xcode: "26.3", runner: macos-15 }
          - { xcode: "27.0", runner: macos-26 }
    env:
      DEVELOPER_DIR: /Applications/Xcode_${{ matrix.xcode }}.app/Contents/Developer
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: bash .ci/test Library,Samples
      - run: bash .ci/installation --without-simulation

  ios:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { xcode: "16.4", runner: macos-15 }
          - { xcode: "26.3", runner: macos-15 }
          - { xcode: "27.0", runner: macos-26 }
    env:
      DEVELOPER_DIR: /Applications/Xcode_${{ matrix.xcode }}.app/Contents/Developer
    steps:
      - uses: actions/checkout@v4
      - name: Test on an iPhone simulator of this Xcode's iOS
        run: xcodebuild test -scheme Understudy-Package -destination "id=$(bash .ci/simulator)"

  other-apple-platforms:
    runs-on: macos-15
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        platform: [tvOS, watchOS, visionOS]
    env:
      DEVELOPER_DIR: /Applications/Xcode_26.3.app/Contents/Developer
    steps:
      - uses: actions/checkout@v4
      - run: xcodebuild build -scheme Understudy -destination "generic/platform=${{ matrix.platform }} Simulator"

  # The simulation is experimental on Apple's platforms, so a failure here fails no other job.
  experimental-simulation:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        include:
          - { xcode: "16.4", runner: macos-15 }
          - { xcode: "26.3", runner: macos-15 }
          - { xcode: "27.0", runner: macos-26 }
    env:
      DEVELOPER_DIR: /Applications/Xcode_${{ matrix.xcode }}.app/Contents/Developer
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: bash .ci/test SimulationTests,SimulatedSamples
      - run: bash .ci/installation

  experimental-host-app:
    runs-on: macos-26
    timeout-minutes: 45
    continue-on-error: true
    env:
      DEVELOPER_DIR: /Applications/Xcode_27.0.app/Contents/Developer
    steps:
      - uses: actions/checkout@v4
      - run: brew install xcodegen
      - name: Test an app with a dynamic framework, from inside that app
        working-directory: Tests/HostApp
        run: |
          xcodegen
          xcodebuild test -scheme Host -destination "id=$(bash ../../.ci/simulator)"
