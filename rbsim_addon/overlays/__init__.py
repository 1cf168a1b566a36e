"""Lines over the viewport. Only `drawing` needs a GPU."""
