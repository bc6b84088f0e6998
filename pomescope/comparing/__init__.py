"""From a question about the trial, through the study's columns, to an answer in numbers and words."""
