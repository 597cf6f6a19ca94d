#if canImport(FoundationNetworking)
  import Foundation

  // Foundation traps on a redirect from a protocol, and retries a challenge on the real network.
  // So the delegate is asked from here, on its own queue.
  extension EmulatedConnection {
    func redirect(
      to request: URLRequest, after response: HTTPURLResponse, in context: MockContext,
      decide: @escaping @Sendable (RedirectDecision) -> Void
    ) {
      let request = settings.addingCookies(to: request)
      askDelegate { delegate, session, task in
        delegate.urlSession(
          session, task: task, willPerformHTTPRedirection: response, newRequest: request,
          completionHandler: { decide($0.map(RedirectDecision.follow) ?? .declined) })
      } otherwise: {
        decide(.follow(request))
      }
    }

    func ask(_ challenge: URLAuthenticationChallenge) {
      askDelegate { delegate, session, task in
        delegate.urlSession(session, task: task, didReceive: challenge) { disposition, credential in
          switch (disposition, credential) {
          case (.useCredential, let credential?): challenge.sender?.use(credential, for: challenge)
          case (.performDefaultHandling, _):
            challenge.sender?.performDefaultHandling(for: challenge)
          case (.cancelAuthenticationChallenge, _): challenge.sender?.cancel(challenge)
          default: challenge.sender?.continueWithoutCredential(for: challenge)
          }
        }
      } otherwise: {
        challenge.sender?.performDefaultHandling(for: challenge)
      }
    }

    func readBody(
      of request: URLRequest,
      then receive: @escaping @Sendable (Result<URLRequest, URLError>) -> Void
    ) {
      switch task is URLSessionUploadTask ? internals.body : nil {
      case nil, .some(.none): request.readBody(from: request.httpBodyStream, then: receive)
      case .stream(let stream): request.readBody(from: stream, then: receive)
      case .data(let data): receive(.success(request.withBody(data)))
      case .file(let url):
        let data = url.isFileURL ? try? Data(contentsOf: url) : nil
        receive(
          data.map { .success(request.withBody($0)) } ?? .failure(URLError(.fileDoesNotExist)))
      case .fromDelegate:
        askDelegate {
          $0.urlSession(
            $1, task: $2,
            needNewBodyStream: { stream in
              request.readBody(from: stream ?? request.httpBodyStream, then: receive)
            })
        } otherwise: {
          request.readBody(from: request.httpBodyStream, then: receive)
        }
      }
    }

    private func askDelegate(
      _ question:
        @escaping @Sendable (any URLSessionTaskDelegate, URLSession, URLSessionTask) -> Void,
      otherwise: () -> Void
    ) {
      guard let task, let delegate = task.delegate, let session = internals.session else {
        return otherwise()
      }
      session.delegateQueue.addOperation { question(delegate, session, task) }
    }
  }
#endif
