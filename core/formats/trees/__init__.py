"""What the names of folders and files say about the scans in them."""
