"""The output folder: the gradebook's copy, the JSON files, and writing all or nothing."""
