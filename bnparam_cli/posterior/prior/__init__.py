"""What tables look like before any case is seen: a trend for each table, and a shape for each row."""
