"""What a job is: its name, parameters and policies."""
