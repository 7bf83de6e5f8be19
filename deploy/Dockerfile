# One image for the site, the migration and the workers. Build it from the repository's root.
FROM python:3.11-slim

ENV DJANGO_SETTINGS_MODULE=deploy.settings PYTHONUNBUFFERED=1 VAR_DIR=/tmp
WORKDIR /srv/atlas

COPY requirements.txt requirements.txt
COPY deploy/requirements.txt deploy/requirements.txt
RUN python -m pip install --no-cache-dir -r deploy/requirements.txt

COPY . .
# The settings insist on these three, though collectstatic uses none of them.
RUN SECRET_KEY=unused DATABASE_URL=postgres:///unused ALLOWED_HOSTS=unused \
    python manage.py collectstatic --noinput

USER 10001:10001
EXPOSE 8000
CMD ["gunicorn", "project.wsgi", "--bind=0.0.0.0:8000", "--workers=2", "--threads=4", \
     "--preload", "--graceful-timeout=20", "--no-control-socket"]
