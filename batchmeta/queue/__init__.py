"""The queue's transitions: enqueue, claim, lease, finish, schedule."""
