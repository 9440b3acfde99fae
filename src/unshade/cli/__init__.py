"""The command line: parse, call, print. Each command imports its work only when it runs."""
