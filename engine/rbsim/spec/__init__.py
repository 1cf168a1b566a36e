"""What a user describes: plain checked data."""
