# GitHub hosts this runner, but actionlint's list of labels is older than it.
self-hosted-runner:
  labels: [xcode-27]
