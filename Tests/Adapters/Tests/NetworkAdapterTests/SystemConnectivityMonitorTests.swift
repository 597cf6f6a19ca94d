import Network
import NetworkSeams
import Testing

/// Its tests change the stand-in's one path.
@Suite(.serialized) struct SystemConnectivityMonitorTests {
  @Test func theFirstReadingIsTheSystemsFirstReport() {
    NWPathMonitor.change(to: NWPath(.satisfied, isExpensive: true))
    #expect(
      SystemConnectivityMonitor().connectivity
        == NetworkConnectivity(isOnline: true, isExpensive: true))
  }

  @Test func aStreamHasThePresentAndThenOnlyChanges() async {
    NWPathMonitor.change(to: NWPath(.unsatisfied))
    let monitor = SystemConnectivityMonitor()
    var updates = monitor.updates().makeAsyncIterator()
    NWPathMonitor.change(to: NWPath(.requiresConnection))
    NWPathMonitor.change(to: NWPath(.satisfied))
    NWPathMonitor.change(to: NWPath(.satisfied, isConstrained: true))

    let constrained = NetworkConnectivity(isOnline: true, isConstrained: true)
    #expect(await updates.next() == NetworkConnectivity(isOnline: false))
    #expect(await updates.next() == NetworkConnectivity(isOnline: true))
    #expect(await updates.next() == constrained)
    #expect(monitor.connectivity == constrained)
  }

  @Test func eachSystemMonitorIsCancelledWithItsOwner() async {
    let task = Task { for await _ in SystemConnectivityMonitor().updates() {} }
    task.cancel()
    await task.value
    #expect(NWPathMonitor.runningCount == 0)
  }
}
