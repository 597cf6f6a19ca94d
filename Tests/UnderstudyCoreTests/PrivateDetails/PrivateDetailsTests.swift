import Testing

@testable import UnderstudyCore

@Suite struct PrivateDetailsTests {
  @TaskLocal private static var names: [String] = []

  @Test func aWeakTaskIsTheSameOnlyWithinItsTask() async throws {
    let own = try #require(WeakTask.current)
    let other = await Task { WeakTask.current }.value
    #expect(own.isSame(.current) && own.isRunning && !own.hasEnded)
    #expect(own.address == WeakTask.current?.address)
    #expect(other != nil && !own.isSame(other) && !own.isSame(nil))
  }

  @Test func onlyTasksThatAreHeapObjectsAreReferenced() async {
    @Sendable func kind() -> [Bool] { [WeakTask.current != nil, WeakTask.isCurrentInGroup] }
    async let inAsyncLet = kind()
    let inGroup = await withTaskGroup(of: [Bool].self) { group in
      group.addTask(operation: kind)
      return await group.next()
    }
    #expect(await inAsyncLet == [false, false])
    #expect(await Task(operation: kind).value == [true, false])
    #expect(inGroup == [true, true])
  }

  @Test func theBindingForOlderSystemsWorksInATaskGroupsBodyAndIsInherited() async {
    await withTaskGroup(of: Void.self) { _ in
      let (inside, task) = Self.$names.bindThroughRuntime(["outer"]) {
        Self.$names.bindThroughRuntime(Self.names + ["inner"]) { (Self.names, Task { Self.names }) }
      }
      #expect(inside == ["outer", "inner"] && Self.names.isEmpty)
      #expect(await task.value == inside)
    }
  }

  @Test(arguments: ["Testing", "Testing_toolchain"] as [Substring])
  func swiftTestingsVariablesAreFoundUnderEitherNameOfItsModule(module: Substring) {
    func isFound(_ type: String) -> Bool {
      TaskLocals.Binding(variable: Self.$names, typeName: "TaskLocal<\(type)>", isOwn: true)
        .holdsType(fromModule: module)
    }
    #expect(isFound("Swift.Optional<\(module).KnownIssueScope>"))
    #expect(isFound("Swift.Optional<(\(module).Issue) -> Swift.Bool>"))
    #expect(!isFound("App\(module).Issue") && !isFound("\(module)Kit.Issue"))
  }

  @Test func aKnownIssueScopeIsOnlyACallOfWithKnownIssue() {
    let issues = TaskLocal<[Issue]>(wrappedValue: [])
    #expect(TaskLocal<Issue?>(wrappedValue: nil).withValue(nil) { KnownIssueScope.current } == nil)
    var scopes: [KnownIssueScope?] = []
    for _ in 0..<2 {
      withKnownIssue(isIntermittent: true) {
        scopes += [.current, issues.withValue([]) { .current }]
      }
    }
    #expect(scopes[0] != nil && scopes[0] == scopes[1] && scopes[0] != scopes[2])
  }

  @Test func onlyAReporterThatMayWaitFollowsItsTestsTask() {
    let site = CallSite(#fileID, #filePath, #line)
    let reporters = [true, false].map { FailureReporter("mock", at: site, mayWait: $0) }
    for reporter in reporters { reporter.checkOwner() }
    #expect(reporters.map(\.test.isOver) == [false, nil])
  }
}
