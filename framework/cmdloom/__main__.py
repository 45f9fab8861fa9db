"""`python -m cmdloom` is the `cmdloom` executable."""

from cmdloom.tool.main import main

main()
