"""What every command shares: its declaration, arguments, checks, context and errors."""
