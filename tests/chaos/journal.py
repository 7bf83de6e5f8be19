"""PostgreSQL's own record of who held each job, and of when each of their writes committed.

Triggers add the rows and `track_commit_timestamp` dates them, so no worker's word or clock counts.
"""

from django.db.models import FloatField, Min
from django.db.models.expressions import RawSQL

from tests.chaos.models import Tenure, Write
from tests.chaos.site import query

TRIGGERS = """
CREATE FUNCTION note_tenure() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    job text := 'batchmeta:' || replace(NEW.job_id::text, '-', '') || ':';
BEGIN
    UPDATE chaos_tenure
    SET outcome = NEW.status,
        error = split_part(NEW.error, E'\\n', 1),
        lease_left = extract(epoch FROM OLD.lease_expires_at - clock_timestamp())
    WHERE owner = job || OLD.fencing_token AND outcome IS NULL;
    IF NEW.lease_expires_at IS NOT NULL THEN
        INSERT INTO chaos_tenure (owner, attempt, lineage, type, token, worker, began)
        VALUES (job || NEW.fencing_token, NEW.id, NEW.root_job_id, NEW.type, NEW.fencing_token,
                NEW.worker_id, extract(epoch FROM clock_timestamp()));
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER tenure AFTER UPDATE ON batch_jobs FOR EACH ROW
WHEN (OLD.fencing_token <> NEW.fencing_token
      OR OLD.lease_expires_at IS NOT NULL AND NEW.lease_expires_at IS NULL)
EXECUTE FUNCTION note_tenure();

CREATE FUNCTION note_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO chaos_write (owner, is_work)
    SELECT owner, TG_ARGV[0] = 'work' FROM current_setting('application_name') AS owner
    WHERE owner LIKE 'batchmeta:%:%';
    RETURN NULL;
END $$;

CREATE TRIGGER rows AFTER INSERT ON chaos_row EXECUTE FUNCTION note_write('work');
CREATE TRIGGER checkpoints AFTER UPDATE ON batch_step_execution
FOR EACH ROW EXECUTE FUNCTION note_write('work');
CREATE TRIGGER steps AFTER INSERT ON batch_step_execution
FOR EACH ROW EXECUTE FUNCTION note_write('start');
CREATE TRIGGER executions AFTER INSERT OR UPDATE ON batch_job_execution
FOR EACH ROW EXECUTE FUNCTION note_write('start');
"""
COMMITTED = "extract(epoch FROM pg_xact_commit_timestamp(xmin))::float"


def install():
    query(TRIGGERS)


def tenures():
    ended = f"CASE WHEN outcome IS NOT NULL THEN {COMMITTED} END"
    return Tenure.objects.annotate(ended=RawSQL(ended, [], FloatField())).order_by("began")


def writes():
    return Write.objects.annotate(committed=RawSQL(COMMITTED, [], FloatField()))


def held_at(moment, **which):
    begun = tenures().filter(began__lt=moment, **which)
    return list(begun.filter(outcome=None) | begun.filter(ended__gt=moment))


def successors(tenure):
    return tenures().filter(lineage=tenure.lineage, token__gt=tenure.token)


def resumed_at(tenure):
    """When a later owner of the lineage first committed work, or None if none has yet.

    An atomic step's first commit is its last, so the record of its start counts instead.
    """
    counted = {} if tenure.type == "atomic_import" else {"is_work": True}
    for successor in successors(tenure):
        work = writes().filter(owner=successor.owner, **counted)
        if first := work.aggregate(at=Min("committed"))["at"]:
            return first
        if successor.outcome in ("COMPLETED", "WAITING"):
            return successor.ended
    return None
