"""The models on the recipes' pages."""

from tests.docs.pages import execute

for recipe in ("price-feed", "backfill", "paged-api"):
    execute(f"howto/{recipe}", "# shop/models.py", globals())
