name: reasoner
version: 0.1.0
description: {key: app.description}
builtins: [shell, completion, docs]
