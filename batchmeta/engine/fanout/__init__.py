"""The steps that hand their work to other jobs and wait for them."""
