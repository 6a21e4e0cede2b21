"""What renders and exports are made of: a take, its pieces, and who makes them."""
