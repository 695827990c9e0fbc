"""Reading and writing networks and labels."""
