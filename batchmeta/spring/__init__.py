"""Spring Batch's stored formats: contexts, parameters and job keys."""
