"""Tables as people and tools save them: opening, finding the columns, and reading cells."""
