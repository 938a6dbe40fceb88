"""One module for each way to store a table. Each turns a file's bytes into grids of text."""
