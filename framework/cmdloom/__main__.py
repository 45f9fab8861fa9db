"""`python -m cmdloom` is the `cmdloom` executable."""

from cmdloom.executable.main import main

main()
