"""`Run`: what a batch job's function is given."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from batchmeta import signals
from batchmeta.definitions.policies import Retry, Skip
from batchmeta.engine.autocommit import like_autocommit
from batchmeta.engine.chunks import ChunkLoop, ChunkPlan, require_plain_callable
from batchmeta.engine.flow import Flow, StepRules
from batchmeta.engine.outcome import StepOutcome
from batchmeta.engine.session import Session
from batchmeta.engine.step import Advance, Ledger, Step
from batchmeta.readers import Reader, as_reader
from batchmeta.repository.records import Counters
from batchmeta.writers import Writer


class Run:
    """One execution of a batch job, from the inside."""

    def __init__(self, session: Session, scheduled_for: datetime | None = None) -> None:
        self.name = session.execution.instance.name
        self.instance_id = session.execution.instance.id
        self.execution_id = session.execution.id
        self.context = session.context
        self.dry_run = session.dry_run
        self.scheduled_for = scheduled_for
        self.exit_code: str | None = None
        """Set it to end with another code than the status."""
        self._flow = Flow(session, self._emit)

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
        """Call `function(step)`, in one transaction with the step's completion if `atomic`."""
        require_plain_callable(function, "A step's function")

        def work(ledger: Ledger) -> Advance:
            if atomic:
                function(ledger.step)
            return Advance(Counters(commit_count=1))

        def body(ledger: Ledger) -> None:
            if not atomic and self.dry_run:
                ledger.step.exit_code = "NOOP"
            elif not atomic:
                with like_autocommit(ledger.session.repository.transactions):
                    function(ledger.step)
            with ledger.restoring_contexts():
                ledger.commit(lambda: work(ledger), completes=True)

        return self._flow.run(StepRules(name, was, allow_start_if_complete, start_limit), body)

    def chunks(
        self,
        name: str,
        *,
        reader: Reader[Any] | Iterable[Any],
        writer: Writer | Sequence[Writer],
        processor: Callable[[Any], Any] | None = None,
        chunk_size: int = 1000,
        skip: Skip | None = None,
        retry: Retry | None = None,
        throttle: float | Callable[[], object] | None = None,
        exit_code: Callable[[StepOutcome], str | None] | None = None,
        allow_start_if_complete: bool = False,
        start_limit: int | None = None,
        was: str | Iterable[str] = (),
    ) -> StepOutcome:
        """Read, process and write items, committing each chunk together with its checkpoint."""
        writers = writer if isinstance(writer, Sequence) else [writer]
        plan = ChunkPlan(
            as_reader(reader), processor, writers, chunk_size, skip, retry, throttle, exit_code
        )
        rules = StepRules(
            name, was, allow_start_if_complete, start_limit, reads=True, reader=plan.reader
        )
        return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())

    def _emit(self, signal: signals.NamedSignal, **arguments: Any) -> None:
        signal.emit(self.name, run=self, **arguments)
