name: conformance
version: "1"
builtins: [serve]
