"""The `pomescope` command. Each command calls the library and prints what comes back."""
