"""Commands as tools, and the policy for a model's calls."""
