/// Tells the current task from others, without keeping it. Nil outside any task.
package var currentTaskID: Int? { withUnsafeCurrentTask { $0?.hashValue } }
