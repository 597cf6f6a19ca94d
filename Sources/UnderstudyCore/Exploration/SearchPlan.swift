/// What an exploration does next. The search is written as plans, and not as calls, so that a
/// synchronous test and an `async` one can both carry it out.
enum SearchPlan {
  /// Run the test once, and ask `then` what follows.
  case run(Request, then: (Trial) -> SearchPlan)
  case done

  struct Request {
    let choices: Choices
    let limits: Limits
    /// What a note of progress calls the run.
    let stage: String
  }
}
