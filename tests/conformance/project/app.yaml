name: conformance
version: "1"
edition: 2
builtins: [serve]
