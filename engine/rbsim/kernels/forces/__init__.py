"""Force laws: each is one routine over a table of rows."""
