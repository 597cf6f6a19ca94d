name: Tests

on:
  push:
    branches: [main]
  pull_request:

jobs:
  # This tells at once whether the basics hold on Apple's platforms. The other jobs there wait for it,
  # and then run whatever its result.
  basics:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - name: The four kinds on macOS
        run: bash .ci/basics kinds
      - name: The four kinds on iOS
        if: ${{ !cancelled() }}
        run: bash .ci/basics kinds ios
      - name: The README's example on macOS
        if: ${{ !cancelled() }}
        run: bash .ci/basics readme
      - name: The README's example on iOS
        if: ${{ !cancelled() }}
        run: bash .ci/basics readme ios

  linux:
    runs-on: ubuntu-latest
    container: swift:6.3
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        script: [run, full]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/${{ matrix.script }}

  other-swift:
    runs-on: ubuntu-latest
    container: swift:${{ matrix.swift }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        swift: ["6.0", "6.1", "6.2", "6.4"]
    steps:
      - uses: actions/checkout@v5
      - run: bash .ci/prepare
      - run: bash .ci/test

  apple:
    name: macOS and iOS, Swift ${{ matrix.swift }}
    needs: basics
    if: ${{ !cancelled() }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { swift: "6.1", runner: macos-15, xcode: Xcode_16.4 }
          - { swift: "6.2", runner: macos-15, xcode: Xcode_26.3 }
          - { swift: "6.3", runner: macos-26, xcode: Xcode_26.6 }
          - { swift: "6.4", runner: xcode-27, xcode: Xcode }
    env:
      DEVELOPER_DIR: /Applications/${{ matrix.xcode }}.app/Contents/Developer
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: bash .ci/test Library,Samples
      - name: Test on an iPhone simulator of this Xcode's iOS
        if: ${{ !cancelled() }}
        run: xcodebuild test -scheme Understudy-Package -destination "id=$(bash .ci/simulator)"
      - run: bash .ci/installation --without-simulation
        if: ${{ !cancelled() }}

  other-apple-platforms:
    needs: basics
    if: ${{ !cancelled() }}
    runs-on: macos-26
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        platform: [tvOS, watchOS, visionOS]
    steps:
      - uses: actions/checkout@v5
      - run: xcodebuild build -scheme Understudy -destination "generic/platform=${{ matrix.platform }} Simulator"

  # The simulation is experimental on Apple's platforms, so a failure here fails no other job.
  experimental-simulation:
    name: The simulation on macOS, Swift ${{ matrix.swift }}
    needs: basics
    if: ${{ !cancelled() }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        include:
          - { swift: "6.1", runner: macos-15, xcode: Xcode_16.4 }
          - { swift: "6.2", runner: macos-15, xcode: Xcode_26.3 }
          - { swift: "6.3", runner: macos-26, xcode: Xcode_26.6 }
          - { swift: "6.4", runner: xcode-27, xcode: Xcode }
    env:
      DEVELOPER_DIR: /Applications/${{ matrix.xcode }}.app/Contents/Developer
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: bash .ci/test SimulationTests,SimulatedSamples
      - run: bash .ci/installation

  experimental-host-app:
    needs: basics
    if: ${{ !cancelled() }}
    runs-on: xcode-27
    timeout-minutes: 45
    continue-on-error: true
    steps:
      - uses: actions/checkout@v5
      - run: brew install xcodegen
      - name: Test an app with a dynamic framework, from inside that app
        working-directory: Tests/HostApp
        run: |
          xcodegen
          xcodebuild test -scheme Host -destination "id=$(bash ../../.ci/simulator)"
