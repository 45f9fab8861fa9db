# What a command framework leaves out; docs/mcp.md gives the reasons. An entry that passes fails the run.
server:
  # Prompts, resources, and the completion of their arguments
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - sep-2164-resource-not-found
  - completion-complete
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  - input-required-result-non-tool-request
  # Logging
  - logging-set-level
  - tools-call-with-logging
  # Sampling and roots
  - tools-call-sampling
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # Forms with fields, and answers that come before their question
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - input-required-result-basic-elicitation
  - input-required-result-ignore-extra-params
  # Schemas written by hand, and arguments in headers
  - json-schema-2020-12
  - http-custom-header-server-validation
  # Resuming a stream, which is only recommended
  - server-sse-polling:server-sse-priming-event
  - server-sse-polling:server-sse-retry-field
