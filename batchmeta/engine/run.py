"""`Run`: what a batch job's function is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from django.utils.crypto import salted_hmac

from batchmeta import conf, signals
from batchmeta.definitions.definition import Definition
from batchmeta.definitions.partition import PartitionDefinition
from batchmeta.definitions.policies import Retry, Skip
from batchmeta.engine.chunks.loop import ChunkLoop
from batchmeta.engine.chunks.plan import ChunkPlan, require_plain_callable
from batchmeta.engine.dispatcher import Part
from batchmeta.engine.fanout.child_jobs import (
    ChildPlan,
    EachParameters,
    is_count,
    jobs_outcome,
    run_child_jobs,
)
from batchmeta.engine.fanout.partitions import run_partitioned
from batchmeta.engine.fanout.split import Partitions, Wanted, keyed, require_body
from batchmeta.engine.flow import Flow, StepRules
from batchmeta.engine.function_step import run_atomic, run_without_transaction
from batchmeta.engine.history import ATOMIC
from batchmeta.engine.partition_flow import PartitionFlow
from batchmeta.engine.session import Session
from batchmeta.engine.step import Step, StepState
from batchmeta.engine.step_names import StepNames
from batchmeta.engine.waits import Until, WaitSteps
from batchmeta.exceptions import StepFailed, Unsupported
from batchmeta.files import EXPORTS, File
from batchmeta.readers import as_reader
from batchmeta.readers.sources import Source
from batchmeta.results.children import JobsOutcome
from batchmeta.results.outcome import StepOutcome
from batchmeta.writers import Writer


class Run:
    """The first argument of a batch job's function, which runs its steps through it.

    A restart calls the function again from the top. A step that has completed then returns its
    outcome at once, and an unfinished one resumes. Code between steps runs every time.

    `context` is a dict of your own that all steps share. It is stored with each commit.
    """

    def __init__(
        self, session: Session, run_here: Callable[[Part], str | None], names: StepNames
    ) -> None:
        self.name = session.execution.instance.name
        self.instance_id = session.execution.instance.id
        self.execution_id = session.execution.id
        self.context = session.context
        self.dry_run = session.dry_run
        self.scheduled_for = session.scheduled_for
        self.partition = session.partition
        """In a partition's body, its name: `step:key`."""
        self.exit_code: str | None = None
        """Set it to end with another code than the status."""
        self._flow = (PartitionFlow if session.partition else Flow)(session, self._emit, names)
        self._waits = WaitSteps(session, self._flow)
        self._run_here = run_here
        self._session = session

    @property
    def current_step(self) -> Step | None:
        """The step that is running, for a processor or a writer that wants its context."""
        return self._flow.current

    def step(
        self,
        name: str,
        function: Callable[[Step], object],
        *,
        atomic: bool = True,
        allow_start_if_complete: bool = False,
        start_limit: int | None = None,
        was: str | Iterable[str] = (),
    ) -> StepOutcome:
        """Call `function(step)` once for the instance, and return the step's outcome.

        Args:
            name: Identifies the step in history. Use each name once in a job.
            atomic: Commit the function's writes together with the step's completion. Without
                it, a crash repeats them; `step.save()` stores how far the function has come.
            allow_start_if_complete: Run the step again in every execution. Its database writes
                are repeated only by a restart, and never where they could undo a later step's.
            start_limit: Refuse the step in more restarts than this, counting its first start.
            was: Former names, so that a renamed step keeps its history.

        Raises:
            StepFailed: The function raised. Catch it to go on with other steps.
        """
        require_plain_callable(function, "A step's function")
        body = partial(run_atomic if atomic else run_without_transaction, function)
        return self._flow.run(StepRules(name, was, allow_start_if_complete, start_limit), body)

    def chunks(
        self,
        name: str,
        *,
        reader: Source,
        writer: Writer | Sequence[Writer],
        processor: Callable[[Any], Any] | None = None,
        chunk_size: int | None = None,
        atomic: bool = False,
        skip: Skip | None = None,
        retry: Retry | None = None,
        throttle: float | Callable[[], object] | None = None,
        exit_code: Callable[[StepOutcome], str | None] | None = None,
        allow_start_if_complete: bool = False,
        start_limit: int | None = None,
        was: str | Iterable[str] = (),
    ) -> StepOutcome:
        """Read, process and write items, committing each chunk together with its checkpoint.

        Args:
            reader: A reader, a `Table`, a queryset or any iterable.
            writer: Called with each chunk's list of items, in its transaction. Or a list of such.
            processor: Returns what to write for an item, or None to filter it out.
            chunk_size: The items in a chunk. Without it, chunks take about a quarter of a second.
            atomic: Commit every item or none, in one transaction of up to a million. If any is
                bad and not skipped, the step fails with all the bad ones as its skipped items.
            skip: Which errors set an item aside, instead of failing the step.
            retry: Which errors are tried again, and how often.
            throttle: Seconds to wait between chunks, or a function to call there.
            exit_code: Given the outcome, returns the step's exit code or None.

        The other arguments are those of `step`.

        Raises:
            StepFailed: An error was neither retried nor skipped. Earlier chunks stay committed.
        """
        writers = writer if isinstance(writer, Sequence) else [writer]
        plan = ChunkPlan(
            as_reader(reader),
            processor,
            writers,
            chunk_size,
            skip,
            retry,
            throttle,
            exit_code,
            atomic,
        )
        rules = StepRules(
            name,
            was,
            allow_start_if_complete,
            start_limit,
            reads=True,
            reader=plan.reader,
            notes={ATOMIC: atomic},
        )
        return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())

    def output(self, name: str) -> File:
        """Return a place in `UPLOAD_STORAGE` for a file of this instance, to give to a writer.

        Whoever may see the job can download the file, and it is pruned with the instance.
        """
        instance = self._session.execution.instance
        # Nobody can guess the directory, should the storage be served.
        secret = salted_hmac(EXPORTS, f"{instance.id} {instance.key}", algorithm="sha256")
        directory = f"{EXPORTS}/{instance.id}-{secret.hexdigest()[:32]}"
        return File(f"{directory}/{name}", conf.get().UPLOAD_STORAGE)

    def partitions(
        self,
        name: str,
        body: PartitionDefinition,
        partitions: Partitions | Callable[[], Partitions],
        *,
        max_parallel: int | None = None,
        start_limit: int | None = None,
        was: str | Iterable[str] = (),
    ) -> StepOutcome:
        """Run `body` once for each dict of parameters, as jobs that any worker may take.

        The keys are the places in the list, or those of a dict of dicts. At most `max_parallel`
        run at once. The job gives up its thread while it waits, and its function is then called
        again from the top. A restart runs only the partitions that have not completed.

        Raises:
            StepFailed: A partition failed or was cancelled.
        """
        require_body(body)
        return self._run_partitions(name, keyed(body, partitions), max_parallel, start_limit, was)

    def parallel(
        self,
        name: str,
        bodies: Iterable[PartitionDefinition | tuple[PartitionDefinition, Mapping[str, Any]]],
        *,
        max_parallel: int | None = None,
        start_limit: int | None = None,
        was: str | Iterable[str] = (),
    ) -> StepOutcome:
        """Run different bodies side by side, each a partition with its name for a key.

        Give a body alone, or paired with its parameters. It waits and fails as `partitions` does.
        """
        pairs = [each if isinstance(each, tuple) else (each, {}) for each in bodies]
        for body, _ in pairs:
            require_body(body)
        wanted = [(body.name, body, parameters) for body, parameters in pairs]
        return self._run_partitions(name, wanted, max_parallel, start_limit, was)

    def jobs(
        self,
        name: str,
        definition: Definition,
        parameters: EachParameters | Callable[[], EachParameters],
        *,
        max_parallel: int | None = None,
        max_failures: int | None = 0,
        start_limit: int | None = None,
        was: str | Iterable[str] = (),
    ) -> JobsOutcome:
        """Queue an ordinary job for each dict of parameters, and wait until all have ended.

        The job gives up its thread while it waits, and its function is then called again from
        the top. A restart retries the children that have not completed, and queues no others.

        Args:
            definition: A plain or a batch job, or a `.using()` copy of one.
            parameters: An iterable of dicts, or a callable that returns one. It is read once.
            max_parallel: The most children that may be under way at once.
            max_failures: How many may fail or be cancelled. None allows any number.

        Raises:
            StepFailed: More failed than that. Its `outcome` has the results and the failures.
        """
        plan = ChildPlan(definition, parameters, max_parallel, max_failures)
        self._check_can_wait("child jobs", max_parallel)
        if (read := self._session.read_children) is None:
            raise Unsupported(
                "Child jobs need the queue, which needs history in the SQL database. "
                "Use run.partitions, which also works without it."
            )
        rules = StepRules(name, was, False, start_limit, reads=True)
        started: list[StepState] = []

        def body(state: StepState) -> None:
            started.append(state)
            run_child_jobs(state, plan, read)

        def with_children(outcome: StepOutcome) -> JobsOutcome:
            last = started or self._session.history.step(name, rules.former_names).rows
            return jobs_outcome(outcome, last[-1].checkpoint if last else {}, read)

        try:
            return with_children(self._flow.run(rules, body))
        except StepFailed as failure:
            failure.outcome = with_children(failure.outcome)
            raise

    def sleep(self, name: str, until: Until, *, was: str | Iterable[str] = ()) -> None:
        """Wait until a datetime, or for a timedelta or seconds. The deadline is stored once.

        The job gives up its thread while it waits, and its function is then called again from
        the top. In a loop the name may be repeated.
        """
        self._check_can_wait("sleeps")
        self._waits.sleep(name, until, was)

    def wait_for(
        self, name: str, *, timeout: Until | None = None, was: str | Iterable[str] = ()
    ) -> Any:
        """Wait for a message from `operations.send`, as `sleep` waits, and return its value.

        Each call with one name takes the next message of that name. Every later execution gets
        the same answer.

        Raises:
            WaitTimeout: No message was sent within `timeout`, which is as `until` of `sleep`.
        """
        self._check_can_wait("waits")
        return self._waits.wait_for(name, timeout, was)

    def _check_can_wait(self, what: str, max_parallel: int | None = None) -> None:
        if self.partition:
            raise RuntimeError(f"Partition {self.partition!r} cannot have {what} of its own.")
        if max_parallel is not None and not (is_count(max_parallel) and max_parallel):
            raise ValueError("max_parallel must be at least 1, and a whole number.")

    def _run_partitions(
        self,
        name: str,
        wanted: Iterable[Wanted],
        max_parallel: int | None,
        start_limit: int | None,
        was: str | Iterable[str],
    ) -> StepOutcome:
        self._check_can_wait("partitions", max_parallel)
        return self._flow.run(
            StepRules(name, was, False, start_limit, reads=True),
            lambda state: run_partitioned(state, wanted, max_parallel, self._run_here),
        )

    def _emit(self, signal: signals.NamedSignal, **arguments: Any) -> None:
        signal.emit(self.name, run=self, **arguments)
