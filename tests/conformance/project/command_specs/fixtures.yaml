# The tools that the MCP conformance suite calls by name.
handlers: fixtures
commands:
  test_simple_text: {human_name: Give a text, read_only: true}
  test_image_content: {human_name: Give an image, read_only: true}
  test_audio_content: {human_name: Give a sound, read_only: true}
  test_embedded_resource: {human_name: Give a document, read_only: true}
  test_multiple_content_types: {human_name: Give several things, read_only: true}
  test_error_handling: {human_name: Fail, read_only: true}
  test_tool_with_progress: {human_name: Report progress, read_only: true}
  test_reconnection: {human_name: Give a text, read_only: true, handler: test_simple_text}
  test_logging_tool: {human_name: Report progress, read_only: true, handler: test_tool_with_progress}
  test_trigger_tool_change: {human_name: Change the tool list, severity: non-destructive}
  # These are destructive, so the client is asked for approval.
  test_streaming_elicitation: {human_name: Ask, handler: approved}
  test_input_required_result_elicitation: {human_name: Ask, handler: approved}
  test_input_required_result_request_state: {human_name: Ask, handler: approved}
  test_input_required_result_tampered_state: {human_name: Ask, handler: approved}
  test_input_required_result_multi_round: {human_name: Ask twice, severity: non-destructive}
