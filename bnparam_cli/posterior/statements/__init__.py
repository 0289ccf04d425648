"""How likely an expert is to make each statement, given the tables."""
