from tests.release.shop.settings import *  # noqa: F403
from tests.release.shop.settings import BATCHMETA

BATCHMETA = BATCHMETA | {"MIDDLEWARE": ["tests.tenants.middleware.Middleware"]}
INSTALLED_APPS = ["batchmeta"]
