"""Private: finding modules and functions, and binding forms to them."""
