"""`python -m cmdloom` is the `cmdloom` executable."""

from cmdloom.tools.main import main

main()
