"""The jobs that batchmeta ships. Workers find them as they find those of any app.

They are unlisted: only the end of another job queues them.
"""

from batchmeta.definitions import registry
from batchmeta.jobs import mail, webhooks

registry.register(mail.mail_admins, registry.unlisted)
registry.register(webhooks.deliver, registry.unlisted)
