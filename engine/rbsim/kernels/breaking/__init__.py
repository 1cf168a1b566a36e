"""What breaks: the loads on joints and loops, and glued pieces with their stresses."""
