"""One function per pipeline step: each reads its input, calls the core and stores the result."""
