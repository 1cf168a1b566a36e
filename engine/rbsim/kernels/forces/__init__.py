"""Force laws: each is one stage over a table of rows."""
