"""Reading files and Hub datasets as rows, for every source."""
