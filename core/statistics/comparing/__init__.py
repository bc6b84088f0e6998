"""What a trial says about its treatments, about risk before storage, and about the size of the next one."""
