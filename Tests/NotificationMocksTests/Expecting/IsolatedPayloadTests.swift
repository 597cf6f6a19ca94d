import NotificationMocks
import TestSupport
import Testing

#if compiler(>=6.2)
  /// A model as an app has it whose default isolation is the main actor.
  @MainActor private struct Item: @MainActor Equatable {
    let name: String

    static func == (left: Item, right: Item) -> Bool {
      MainActor.assertIsolated()
      return left.name == right.name
    }
  }

  @MainActor struct IsolatedPayloadTests {
    private let added = NotificationKey<Item>("item.added")

    @Test func aPayloadIsComparedOnTheCallersActor() async {
      let (center, tea) = (MockNotificationCenter(), Item(name: "tea"))
      expectNotification(added, on: center, payload: tea) { center.post(added, tea) }
      await expectNotification(added, on: center, payload: tea) {
        center.post(added, Item(name: "milk"))
        await Task.detached { [added] in center.post(added, tea) }.value
      }
    }

    @Test func anotherPayloadIsMarkedPastTheEndOfTheList() async {
      let found = await failures {
        let center = MockNotificationCenter()
        await expectNotification(added, on: center, payload: Item(name: "tea")) {
          for _ in 1...10 { center.post(name: syncStarted) }
          let milk = Item(name: "milk")
          await Task.detached { [added] in center.post(added, milk) }.value
        }
      }
      let row = #"  11. "item.added" with Item(name: "milk")   <- another payload"#
      #expect(found.map { $0.message.contains(row) } == [true])
    }
  }
#endif
