import dj_database_url

DATABASES = {"default": dj_database_url.config()}
INSTALLED_APPS = ["batchmeta", "tests.release.shop"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
