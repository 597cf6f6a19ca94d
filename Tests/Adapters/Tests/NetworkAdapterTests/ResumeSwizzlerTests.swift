import Foundation
import ObjectiveC
import Testing

@testable import NetworkMocks

private typealias Resume = @convention(c) (UnsafeRawPointer, OpaquePointer) -> Void

private final class ClassicTask {}
private final class NewLoaderTask {}
private final class UnknownTask {}

private let calls = Locked<[String]>([])

@Test func eachLoadersResumeIsWrappedOnceAndKeepsItsOwnOriginal() throws {
  let selector = sel_registerName("resume")
  let originals: [(type: AnyClass, resume: Resume)] = [
    (ClassicTask.self, { _, _ in calls.withLock { $0.append("classic") } }),
    (NewLoaderTask.self, { _, _ in calls.withLock { $0.append("new") } }),
  ]
  for original in originals {
    StandInRuntime.define(
      selector, on: original.type, as: unsafeBitCast(original.resume, to: IMP.self))
  }
  func wrap(_ classes: [AnyClass]) -> Bool {
    ResumeSwizzler.wrapResume(of: classes) { task, original in
      calls.withLock { $0.append(task.taskDescription ?? "") }
      original()
    }
  }
  #expect(wrap([ClassicTask.self, ClassicTask.self]))
  #expect(wrap([ClassicTask.self, NewLoaderTask.self]))
  #expect(!wrap([UnknownTask.self]))

  let task = MockNetwork().session.dataTask(with: try #require(URL(string: "app://host")))
  task.taskDescription = "wrapper"
  for original in originals {
    let method = try #require(class_getInstanceMethod(original.type, selector))
    let block = StandInRuntime.block(of: method_getImplementation(method))
    block(Unmanaged.passUnretained(task).toOpaque())
  }
  #expect(calls.value == ["wrapper", "classic", "wrapper", "new"])
}
