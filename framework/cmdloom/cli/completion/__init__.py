"""Tab completion: a shell's script hands the unfinished line to the program, which answers with what may follow."""
