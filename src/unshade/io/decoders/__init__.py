"""One module per library that decodes files. Each gives a `Stored`."""
