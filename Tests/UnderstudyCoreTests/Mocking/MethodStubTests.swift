import Foundation
import TestSupport
import Testing

@Suite struct MethodStubTests {
  private let denied = CocoaError(.fileReadNoPermission)

  @Test func answersAsItWasLastToldAndRecordsCalls() {
    let login = MethodStub<String, Bool>(returning: false)
    #expect(!login("a"))
    login.returns(true)
    #expect(login("b"))
    login.returns(inOrder: [false, true])
    #expect([login("c"), login("d")] == [false, true])
    login.answers { $0 == "ada" }
    #expect([login("ada"), login("bob")] == [true, false])
    #expect(login.calls == ["a", "b", "c", "d", "ada", "bob"])
  }

  @Test func nilIsAnAnswer() {
    let find = MethodStub<Void, Int?>(returning: 1)
    find.returns(nil)
    #expect(find() == nil)
  }

  @Test func anAnswerMayCallTheStub() {
    let factorial = MethodStub<Int, Int>(returning: 0)
    factorial.answers { $0 == 1 ? 1 : $0 * factorial($0 - 1) }
    #expect(factorial(4) == 24)
  }

  @Test func aThrowingStubThrowsWhatItIsGiven() throws {
    let load = ThrowingMethodStub<Void, Int>(returning: 1)
    #expect(try load() == 1)
    load.fail(denied)
    #expect(throws: denied) { try load() }
    load.answers(inOrder: [.failure(denied), .success(2)])
    #expect([try? load(), try? load()] == [nil, 2])
    load.answers { 3 }
    #expect(try load() == 3)
  }

  @MainActor @Test func anAsyncAnswerCanTakeVirtualTime() async throws {
    let timeline = Timeline()
    let fetch = AsyncThrowingMethodStub<Int, Int>()
    fetch.answers {
      try await timeline.clock.sleep(for: .seconds($0))
      return $0 * 2
    }
    #expect(try await timeline.run { try await fetch(3) } == 6)
    #expect(timeline.elapsed == .seconds(3))
  }

  @Test func asyncStubsGiveFixedAnswersToo() async throws {
    let sync = AsyncThrowingMethodStub<Void, Int>(returning: 1)
    #expect(try await sync() == 1)
    sync.answers(inOrder: [.success(2)])
    #expect(try await sync() == 2)
    sync.fail(denied)
    await #expect(throws: denied) { try await sync() }

    let count = AsyncMethodStub<Void, Int>(returning: 1)
    #expect(await count() == 1)
    count.answers { 2 }
    #expect(await count() == 2)
    let log = AsyncMethodStub<String, Void>()
    await log("line")
    log.expectCalls(["line"])
  }

  @Test func aCallThatWasNotProvidedForFails() {
    let found = failures {
      let login = MethodStub<String, Bool>(returning: false)
      login.returns(inOrder: [])
      login.returns(inOrder: [true])
      #expect([login("ada"), login("bob")] == [true, false])
      let load = ThrowingMethodStub<Int, Int>()
      #expect("\(Result { try load(7) })".contains("The method stub has no answer for this call."))
    }
    #expect(found.map(\.line) == [#line - 6, #line - 5, #line - 3])
    #expect(
      found.map(\.message) == [
        "The list of answers is empty. Pass at least one.",
        """
        Call 2, with "bob", has no answer: the stub has already given the 1 answer in its list.

        If the call is right, add an answer, or use returns(_:) to answer every call.
        """,
        """
        Call 1, with 7, has no answer: the stub was given none.

        If the call is right, provide for it with returns(_:), fail(_:) or answers(_:).
        """,
      ])
  }

  @Test func severalArgumentsAreOneTuple() async throws {
    let login = MethodStub<(String, String), Bool>(returning: true)
    #expect(login("ada", "secret"))
    login.expectCalled(with: ("ada", "secret"))
    let move = ThrowingMethodStub<(Int, Int, String?), Void>(returning: ())
    try move(1, 2, nil)
    try move(1, 2, "fast")
    move.expectCalled(with: (1, 2, nil))
    move.expectCalls([(1, 2, nil), (1, 2, "fast")])
    let add = AsyncMethodStub<(Int, Int), Int>(returning: 0)
    add.answers { $0 + $1 }
    #expect(await add(1, 2) == 3)
    let join = AsyncThrowingMethodStub<(String, Int), String>()
    join.answers { "\($0)\($1)" }
    #expect(try await join("a", 1) == "a1")
  }

  @Test func aTupleDiffersInAnyOfItsElements() {
    let found = failures {
      let move = MethodStub<(Int, Int, String?), Void>()
      move(1, 2, nil)
      for other in [(0, 2, nil), (1, 0, nil), (1, 2, "")] { move.expectCalled(with: other) }
      move.expectCalls([(1, 2, "")])
    }
    let ending = "but it was never called that way."
    #expect(
      found.headlines == [
        "Expected the stub to be called once with (0, 2, nil), \(ending)",
        "Expected the stub to be called once with (1, 0, nil), \(ending)",
        "Expected the stub to be called once with (1, 2, \"\"), \(ending)",
        "Expected call 1 to be made with (1, 2, \"\"), but it was made with (1, 2, nil).",
      ])
  }

  @Test func theTestAnswersAHeldCallLater() async throws {
    let load = AsyncThrowingMethodStub<String, Int>()
    let hold = load.hold()
    let (first, second) = (Task { try await load("a") }, Task { try await load("a") })
    for _ in 1...2 { #expect(try await load.nextCall() == "a") }
    second.cancel()
    await #expect(throws: CancellationError.self) { try await second.value }
    load.returns(7)
    hold.release()
    #expect(try await first.value == 7)
  }

  @Test func aHeldCallKeepsItsPlaceInAList() async throws {
    let load = AsyncMethodStub<Void, Int>(returning: 0)
    load.returns(inOrder: [1, 2])
    let hold = load.hold()
    let first = Task { await load() }
    try await load.nextCall()
    hold.release(at: 1)
    #expect(await load() == 2)
    hold.release(at: 0)
    #expect(await first.value == 1)
  }

  @Test func aCallThatIsHeldAfterItsListIsUsedUpTakesALaterAnswer() async throws {
    let load = AsyncMethodStub<Void, Int>(returning: 0)
    load.returns(inOrder: [1])
    await load()
    let hold = load.hold()
    let second = Task { await load() }
    for _ in 0..<2 { try await load.nextCall() }
    load.returns(2)
    hold.release()
    #expect(await second.value == 2)
  }

  @MainActor @Test func aHeldCallTakesTheAnswerThatStandsAtItsRelease() async throws {
    let load = AsyncMethodStub<Int, String>(returning: "")
    let hold = load.hold()
    var calls: [Task<String, Never>] = []
    for input in 0..<2 {
      calls.append(Task { await load(input) })
      try await load.nextCall()
    }
    for (index, answer) in [(1, "new"), (0, "old")] {
      load.returns(answer)
      hold.release(at: index)
    }
    load.returns("later")
    #expect(await [calls[0].value, calls[1].value] == ["old", "new"])
  }

  @Test func aWaitThatNothingEndsFailsTheTest() async throws {
    let found = try await failures {
      let load = AsyncMethodStub<String, Void>()
      load.limits.stuck = .milliseconds(1)
      _ = load.hold()
      await load("a")
      try await load.nextCall()
      try await load.nextCall()
    }
    #expect(found.map(\.line) == [#line - 7, #line - 2])
    #expect(
      found.map(\.message) == [
        """
        A task has waited 0.001 s of real time, and nothing has answered.

        Pending: call 1 of the stub is held: call release()

        Give the answer before awaiting it, or start the work in a Task and answer then.
        """,
        """
        Expected another call of the stub, but none came in 0.001 s of real time.

        Calls made:
          1. "a"

        If the code makes the call after a delay, advance the timeline first.
        """,
      ])
  }

  @Test func aCountMayBeARange() {
    let found = failures {
      let save = MethodStub<Void, Void>()
      for _ in 1...3 { save() }
      let holding: [any ExpectedCount] = [3, 3..., ...3, ..<4, 2...3, 3..<4]
      let failing: [any ExpectedCount] = [4..., ...2, ..<3, 1...2, 1..<1, 0...]
      for count in holding + failing { save.expectCalled(count: count) }
    }
    #expect(
      found.headlines
        == ["at least 4 times", "at most twice", "at most twice", "1 to 2 times"].map {
          "Expected the stub to be called \($0), but it was called 3 times."
        } + [
          "The count is an empty range. Pass a number, or a range such as 1...3.",
          "The count allows any number, so this check cannot fail. Pass 1... for at least one.",
        ])
  }

  @Test func checksThatHoldAreSilent() {
    let found = failures {
      let save = MethodStub<String, Void>()
      save.expectNotCalled()
      for name in ["a", "b", "a"] { save(name) }
      save.expectCalled(count: 3)
      save.expectCalled(with: "a", count: 2)
      save.expectCalled { $0 > "a" }
      save.expectCalls(["a", "b", "a"])
    }
    #expect(found.isEmpty)
  }

  @Test func aFailedCheckShowsTheCallsThatDidHappen() {
    let found = failures {
      let save = MethodStub<String, Void>()
      save.expectCalled()
      save("a")
      save("b")
      save.expectNotCalled()
      save.expectCalled(with: "c")
      save.expectCalled(count: 3) { $0 == "a" }
      save.expectCalls(["a", "c"])
      save.expectCalls(["a"])
      save.expectCalls(["a", "b", "c"])
      save.expectCalled(count: -1)
    }
    #expect(found.last?.line == #line - 2)
    let calls = "\n\nCalls made:\n  1. \"a\"\n  2. \"b\""
    #expect(
      found.map(\.message) == [
        "Expected the stub to be called once, but it was never called.\n\n"
          + "If a task makes the call later, await that work first.",
        "Expected the stub not to be called, but it was called twice." + calls,
        "Expected the stub to be called once with \"c\", but it was never called that way." + calls,
        "Expected the stub to be called 3 times with matching input, but it was called once that way."
          + calls,
        "Expected call 2 to be made with \"c\", but it was made with \"b\"." + calls,
        "Expected no call 2, but it was made with \"b\"." + calls,
        "Expected call 3 to be made with \"c\", but it was never made." + calls,
        "The count is negative: -1. Pass zero or more.",
      ])
  }
}
