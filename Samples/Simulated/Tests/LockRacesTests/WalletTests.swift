import Foundation
import LockRaces
import Testing
import UnderstudySimulation

@Suite struct WalletTests {
  @Test func neverOverspends() async {
    await withKnownIssue {
      await Simulation.explore { _ in
        let wallet = Wallet(id: 1, coins: 100)
        DispatchQueue.concurrentPerform(iterations: 2) { _ in wallet.spend(80) }
        #expect(wallet.balance == 20)
      }
    }
  }

  @Test func walletsPayEachOther() async {
    await withKnownIssue {
      await Simulation.explore { _ in
        let wallets = [Wallet(id: 1, coins: 10), Wallet(id: 2, coins: 10)]
        DispatchQueue.concurrentPerform(iterations: 2) { wallets[$0].pay(5, to: wallets[1 - $0]) }
      }
    }
  }

  @Test func theFixesHold() async {
    await Simulation.explore { _ in
      let wallets = [Wallet(id: 1, coins: 100), Wallet(id: 2, coins: 100)]
      DispatchQueue.concurrentPerform(iterations: 2) {
        wallets[$0].paySafely(5, to: wallets[1 - $0])
      }
      DispatchQueue.concurrentPerform(iterations: 2) { _ in wallets[0].spendSafely(80) }
      #expect(wallets.map(\.balance) == [20, 100])
    }
  }
}
