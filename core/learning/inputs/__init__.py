"""From a scan to the images that a network sees."""
