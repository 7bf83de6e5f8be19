"""`@job`, `@batch_job` and `@partition`, and the objects that they return."""
