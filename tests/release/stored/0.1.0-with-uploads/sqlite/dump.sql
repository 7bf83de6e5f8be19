PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE "batch_job_execution" ("job_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_instance_id" bigint NOT NULL REFERENCES "batch_job_instance" ("job_instance_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_job_execution" VALUES(1,3,1,'2026-12-29 11:02:08.736254','2026-12-29 11:02:08.736254','2026-12-29 11:02:08.978664','COMPLETED','COMPLETED','','2026-12-29 11:02:08.978988');
INSERT INTO "batch_job_execution" VALUES(2,3,2,'2026-12-29 11:02:09.916746','2026-12-29 11:02:09.916746','2026-12-29 11:02:09.978673','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.p … ", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/engine/execute.py", line 51, in execute
    definition.function(run, **session.values)
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 98, in chunks
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 55, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 110, in _visit
    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 152, in _execute
    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)
','2026-12-29 11:02:09.979383');
INSERT INTO "batch_job_execution" VALUES(3,2,3,'2026-12-29 11:02:10.018857','2026-12-29 11:02:10.018857','2026-12-29 11:02:10.057780','FAILED','FAILED','StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.py", line … ", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/engine/execute.py", line 51, in execute
    definition.function(run, **session.values)
  File "tests/release/shop/jobs.py", line 52, in copy
    run.chunks(
  File "batchmeta/engine/run.py", line 98, in chunks
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 55, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 110, in _visit
    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 152, in _execute
    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)
','2026-12-29 11:02:10.058246');
INSERT INTO "batch_job_execution" VALUES(4,1,4,'2026-12-29 11:02:10.342194','2026-12-29 11:02:10.342194',NULL,'STARTED','UNKNOWN','','2026-12-29 11:02:10.354831');
INSERT INTO "batch_job_execution" VALUES(5,2,5,'2026-12-29 11:02:11.279898','2026-12-29 11:02:11.279898',NULL,'STARTED','UNKNOWN','','2026-12-29 11:02:11.305323');
INSERT INTO "batch_job_execution" VALUES(6,3,6,'2026-12-29 11:02:11.905863','2026-12-29 11:02:11.905863','2026-12-29 11:02:11.978875','COMPLETED','COMPLETED','','2026-12-29 11:02:11.979274');
INSERT INTO "batch_job_execution" VALUES(7,4,7,'2026-12-29 11:02:12.008698','2026-12-29 11:02:12.008698','2026-12-29 11:02:12.058454','STOPPED','STOPPED','JobCancelled: It stopped on request.','2026-12-29 11:02:12.058772');
INSERT INTO "batch_job_execution" VALUES(8,3,8,'2026-12-29 11:02:12.873829','2026-12-29 11:02:12.873829','2026-12-29 11:02:12.934778','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, e … ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/engine/execute.py", line 51, in execute
    definition.function(run, **session.values)
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 98, in chunks
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 55, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 110, in _visit
    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 152, in _execute
    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)
','2026-12-29 11:02:12.935209');
CREATE TABLE "batch_job_execution_context" ("job_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_job_execution_context" VALUES(1,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(2,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(3,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(4,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(5,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(6,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(7,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(8,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
CREATE TABLE "batch_job_execution_params" ("job_execution_id" bigint NOT NULL REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "parameter_name" varchar(100) NOT NULL, "parameter_type" varchar(100) NOT NULL, "parameter_value" varchar(2500) NULL, "identifying" char(1) NOT NULL, PRIMARY KEY ("job_execution_id", "parameter_name"));
INSERT INTO "batch_job_execution_params" VALUES(1,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(1,'file','java.lang.String','in.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(1,'tag','java.lang.String','completed','Y');
INSERT INTO "batch_job_execution_params" VALUES(1,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(2,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'file','java.lang.String','in.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'tag','java.lang.String','failed','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(3,'run.id','java.lang.Long','1','Y');
INSERT INTO "batch_job_execution_params" VALUES(4,'run.id','java.lang.Long','1','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'file','java.lang.String','in.jsonl','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'tag','java.lang.String','running','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(6,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(6,'file','java.lang.String','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(6,'tag','java.lang.String','sent','Y');
INSERT INTO "batch_job_execution_params" VALUES(6,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(7,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'file','java.lang.String','in.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'tag','java.lang.String','stopped','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(8,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'file','java.lang.String','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'tag','java.lang.String','uploaded','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'token','java.lang.String','**********','N');
CREATE TABLE "batch_job_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_execution_seq" VALUES(8);
CREATE TABLE "batch_job_instance" ("job_instance_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_name" varchar(100) NOT NULL, "job_key" varchar(32) NOT NULL, CONSTRAINT "batch_job_inst_un" UNIQUE ("job_name", "job_key"));
INSERT INTO "batch_job_instance" VALUES(1,0,'load','ea4c4a756ebee812450d4069d72b852b');
INSERT INTO "batch_job_instance" VALUES(2,0,'load','b9c3c41efbf799ed867b57e07b9859c4');
INSERT INTO "batch_job_instance" VALUES(3,0,'copy','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO "batch_job_instance" VALUES(4,0,'parted','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO "batch_job_instance" VALUES(5,0,'load','d58812c6b68916ae0cb72e8ffc76222f');
INSERT INTO "batch_job_instance" VALUES(6,0,'load','ea80a1a414a89731795dfa7f9c3c1fe6');
INSERT INTO "batch_job_instance" VALUES(7,0,'load','5db6bd135ad1e39445ee4f9381adbbf0');
INSERT INTO "batch_job_instance" VALUES(8,0,'load','4d6fd602a6d26ef2fdef188460f0420c');
CREATE TABLE "batch_job_instance_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_instance_seq" VALUES(8);
CREATE TABLE "batch_jobs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" char(32) NOT NULL UNIQUE, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "type" varchar(100) NOT NULL, "payload" text NOT NULL CHECK ((JSON_VALID("payload") OR "payload" IS NULL)), "secrets" text NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "queue" varchar(100) NOT NULL, "priority" integer NOT NULL, "status" varchar(20) NOT NULL, "gate" varchar(10) NOT NULL, "queued_at" datetime DEFAULT (STRFTIME('%Y-%m-%d %H:%M:%f', 'NOW')) NOT NULL, "not_before" datetime NULL, "execution_time" datetime NULL, "completion_time" datetime NULL, "worker_id" varchar(100) NULL, "fencing_token" bigint NOT NULL, "lease_expires_at" datetime NULL, "failures" integer NOT NULL, "recoveries" integer NOT NULL, "idempotency_key" varchar(255) NULL, "concurrency_key" varchar(255) NULL, "if_active" varchar(10) NOT NULL, "scheduled_for" datetime NULL, "run_id" bigint NULL, "instance_key" varchar(32) NULL, "parent_id" bigint NULL, "partition" varchar(100) NOT NULL, "result" text NULL CHECK ((JSON_VALID("result") OR "result" IS NULL)), "progress" text NULL CHECK ((JSON_VALID("progress") OR "progress" IS NULL)), "error_type" varchar(255) NOT NULL, "error" text NOT NULL, "execution_id" bigint NULL, CONSTRAINT "batch_jobs_lineage" UNIQUE ("root_job_id", "attempt_number"));
INSERT INTO "batch_jobs" VALUES(1,'01a2c176f61c73e1b3ccba9b234ec8ab','01a2c176f61c73e1b3ccba9b234ec8ab',1,'load','{"tag": "completed", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:08.680',NULL,'2026-12-29 11:02:08.700','2026-12-29 11:02:08.986000','host:5945b37e5cbd',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea4c4a756ebee812450d4069d72b852b',NULL,'',NULL,'{"done": 7, "total": 7, "message": "load"}','','',1);
INSERT INTO "batch_jobs" VALUES(2,'01a2c176fae3735cbbf6cfeb4a074a08','01a2c176fae3735cbbf6cfeb4a074a08',1,'load','{"tag": "failed", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2026-12-29 11:02:09.895',NULL,'2026-12-29 11:02:09.904','2026-12-29 11:02:09.983000','host:c55fe3c10d30',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'b9c3c41efbf799ed867b57e07b9859c4',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.py", line 112, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in _settle
    rollbacks = self._settler.settle(entries)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/settle.py", line 62, in settle
    self._narrow(entries, self._process_and_write)
  File "batchmeta/engine/settle.py", line 77, in _narrow
    work(group)
  File "batchmeta/engine/settle.py", line 132, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/settle.py", line 160, in _process
    self._retry_or_skip("process", error, entry)
  File "batchmeta/engine/settle.py", line 128, in _retry_or_skip
    self.tolerance.skip(phase, error, entry)
  File "batchmeta/engine/tolerance.py", line 71, in skip
    self.require_skippable(error, [entry])
  File "batchmeta/engine/tolerance.py", line 67, in require_skippable
    fail(error, entries)
  File "batchmeta/engine/tolerance.py", line 101, in fail
    raise error
  File "batchmeta/engine/settle.py", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/engine/execute.py", line 51, in execute
    definition.function(run, **session.values)
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 98, in chunks
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 55, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 110, in _visit
    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 152, in _execute
    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)
',2);
INSERT INTO "batch_jobs" VALUES(3,'01a2c176fb53768292d8b5b31bde67f0','01a2c176fb53768292d8b5b31bde67f0',1,'copy','{}','{}','default',0,'FAILED','OPEN','2026-12-29 11:02:10.004',NULL,'2026-12-29 11:02:10.008','2026-12-29 11:02:10.061000','host:5197084803b6',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{"done": 4, "total": 6, "message": "copy"}','builtins.OSError','StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.py", line 112, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in _settle
    rollbacks = self._settler.settle(entries)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/settle.py", line 62, in settle
    self._narrow(entries, self._process_and_write)
  File "batchmeta/engine/settle.py", line 77, in _narrow
    work(group)
  File "batchmeta/engine/settle.py", line 132, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/settle.py", line 160, in _process
    self._retry_or_skip("process", error, entry)
  File "batchmeta/engine/settle.py", line 128, in _retry_or_skip
    self.tolerance.skip(phase, error, entry)
  File "batchmeta/engine/tolerance.py", line 71, in skip
    self.require_skippable(error, [entry])
  File "batchmeta/engine/tolerance.py", line 67, in require_skippable
    fail(error, entries)
  File "batchmeta/engine/tolerance.py", line 101, in fail
    raise error
  File "batchmeta/engine/settle.py", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/engine/execute.py", line 51, in execute
    definition.function(run, **session.values)
  File "tests/release/shop/jobs.py", line 52, in copy
    run.chunks(
  File "batchmeta/engine/run.py", line 98, in chunks
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 55, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 110, in _visit
    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 152, in _execute
    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)
',3);
INSERT INTO "batch_jobs" VALUES(4,'01a2c176fb9c72c0b82461cab441526e','01a2c176fb9c72c0b82461cab441526e',1,'sell','{"tag": "done", "number": 1}','{}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:10.079',NULL,'2026-12-29 11:02:10.285','2026-12-29 11:02:10.301000','host:d87834c37e85',1,NULL,0,0,'sold',NULL,'wait',NULL,NULL,NULL,NULL,'','{"sold": 1}',NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(5,'01a2c176fba2756280b0a89a3633c9e7','01a2c176fba2756280b0a89a3633c9e7',1,'sell','{"tag": "retried", "number": 5}','{}','default',0,'FAILED','OPEN','2026-12-29 11:02:10.083',NULL,'2026-12-29 11:02:10.309','2026-12-29 11:02:10.316000','host:d87834c37e85',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'builtins.OSError','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/worker/attempt.py", line 79, in run
    self.ending = self._perform()
                  ^^^^^^^^^^^^^^^
  File "batchmeta/worker/attempt.py", line 101, in _perform
    ending = replace(self._call(self.definition, values), progress=self.controls.progress)
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/attempt.py", line 112, in _call
    result = self._timed(lambda: function(*contexts, **values))
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/attempt.py", line 131, in _timed
    return work()
           ^^^^^^
  File "batchmeta/worker/attempt.py", line 112, in <lambda>
    result = self._timed(lambda: function(*contexts, **values))
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 70, in sell
    Sale.objects.create(**tagging(tag)({"number": number}))
                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
',NULL);
INSERT INTO "batch_jobs" VALUES(6,'01a2c176fba572a6b86a82099e26716f','01a2c176fba572a6b86a82099e26716f',1,'parted','{}','{}','slow',0,'WAITING','OPEN','2026-12-29 11:02:10.086',NULL,'2026-12-29 11:02:10.329',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{"done": 0, "total": 2, "message": "halves"}','','',4);
INSERT INTO "batch_jobs" VALUES(7,'01a2c176fba9703c8f0b9026466a1e19','01a2c176fba9703c8f0b9026466a1e19',1,'sell','{"tag": "cancelled", "number": 0}','{}','default',0,'CANCELLED','OPEN','2026-12-29 11:02:10.090',NULL,NULL,'2026-12-29 11:02:10.101000',NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.JobCancelled','JobCancelled: It was cancelled while waiting.',NULL);
INSERT INTO "batch_jobs" VALUES(8,'01a2c176fbb977389c35af0a734ab99b','01a2c176fbb977389c35af0a734ab99b',1,'sell','{"tag": "delayed", "number": 0}','{}','default',0,'QUEUED','DELAYED','2026-12-29 11:02:10.106','2026-12-29 11:03:10.105000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(9,'01a2c176fbbd75c986055e0e709a8c61','01a2c176fbbd75c986055e0e709a8c61',1,'sell','{"tag": "keyed", "number": 1}','{}','slow',-1,'COMPLETED','OPEN','2026-12-29 11:02:10.111','2026-12-29 11:02:10.110000','2026-12-29 11:02:10.329','2026-12-29 11:02:10.391000','host:d87834c37e85',1,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'','{"sold": 1}',NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(10,'01a2c176fbc27132b4a5b46c181a546b','01a2c176fbc27132b4a5b46c181a546b',1,'sell','{"tag": "keyed", "number": 2}','{}','slow',-1,'QUEUED','OPEN','2026-12-29 11:02:10.115','2026-12-29 11:02:10.114000',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(11,'01a2c176fc8f70dba58843f5857eccdd','01a2c176fba2756280b0a89a3633c9e7',2,'sell','{"tag": "retried", "number": 5}','{}','default',0,'RETRY_PENDING','DELAYED','2026-12-29 11:02:10.320','2026-12-29 11:03:21.455996',NULL,NULL,NULL,1,NULL,1,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(12,'01a2c176fcc572008f5524cb6b4676d6','01a2c176fcc572008f5524cb6b4676d6',1,'half','{"start": 1}','{}','slow',0,'QUEUED','OPEN','2026-12-29 11:02:10.378',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:0',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(13,'01a2c176fcc572008f5524cc061dd8fc','01a2c176fcc572008f5524cc061dd8fc',1,'half','{"start": 4}','{}','slow',0,'QUEUED','HELD','2026-12-29 11:02:10.378',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:1',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(14,'01a2c177001f74f6b5479dd7894b0cd1','01a2c177001f74f6b5479dd7894b0cd1',1,'load','{"tag": "queued", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'QUEUED','OPEN','2026-12-29 11:02:11.238',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'912a226b00c9f958e02b0c1cce366b22',NULL,'',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(15,'01a2c177003874a8a936910d660d6e16','01a2c177003874a8a936910d660d6e16',1,'load','{"tag": "running", "file": "in.jsonl", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'RUNNING','OPEN','2026-12-29 11:02:11.258',NULL,'2026-12-29 11:02:11.267',NULL,'host:25f95dfb9596',1,'2026-12-29 12:02:11.267000',0,0,NULL,NULL,'wait',NULL,NULL,'d58812c6b68916ae0cb72e8ffc76222f',NULL,'',NULL,NULL,'','',5);
INSERT INTO "batch_jobs" VALUES(16,'01a2c17702a9726eb9b7f4c2f73c9ed9','01a2c17702a9726eb9b7f4c2f73c9ed9',1,'load','{"tag": "sent", "file": "storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:11.885',NULL,'2026-12-29 11:02:11.892','2026-12-29 11:02:11.982000','host:fc7ac201e82c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea80a1a414a89731795dfa7f9c3c1fe6',NULL,'',NULL,'{"done": 7, "total": 7, "message": "load"}','','',6);
INSERT INTO "batch_jobs" VALUES(17,'01a2c177031a721da6643d66fb92ecbd','01a2c177031a721da6643d66fb92ecbd',1,'load','{"tag": "stopped", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'CANCELLED','OPEN','2026-12-29 11:02:11.996',NULL,'2026-12-29 11:02:12.000','2026-12-29 11:02:12.061000','host:d53fc41c6667',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5db6bd135ad1e39445ee4f9381adbbf0',NULL,'',NULL,'{"done": 2, "total": 4, "message": "load"}','batchmeta.exceptions.JobCancelled','JobCancelled: It stopped on request.',7);
INSERT INTO "batch_jobs" VALUES(18,'01a2c177066d71b883361dc473ccbeb6','01a2c177066d71b883361dc473ccbeb6',1,'load','{"tag": "uploaded", "file": "storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2026-12-29 11:02:12.849',NULL,'2026-12-29 11:02:12.859','2026-12-29 11:02:12.938000','host:879fb2d44693',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'4d6fd602a6d26ef2fdef188460f0420c',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.py", line 112, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in _settle
    rollbacks = self._settler.settle(entries)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/settle.py", line 62, in settle
    self._narrow(entries, self._process_and_write)
  File "batchmeta/engine/settle.py", line 77, in _narrow
    work(group)
  File "batchmeta/engine/settle.py", line 132, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/settle.py", line 160, in _process
    self._retry_or_skip("process", error, entry)
  File "batchmeta/engine/settle.py", line 128, in _retry_or_skip
    self.tolerance.skip(phase, error, entry)
  File "batchmeta/engine/tolerance.py", line 71, in skip
    self.require_skippable(error, [entry])
  File "batchmeta/engine/tolerance.py", line 67, in require_skippable
    fail(error, entries)
  File "batchmeta/engine/tolerance.py", line 101, in fail
    raise error
  File "batchmeta/engine/settle.py", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/engine/execute.py", line 51, in execute
    definition.function(run, **session.values)
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 98, in chunks
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 55, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 110, in _visit
    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 152, in _execute
    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)
',8);
INSERT INTO "batch_jobs" VALUES(19,'01a2c17706d977ec86ffe0cec5652f7a','01a2c17706d977ec86ffe0cec5652f7a',1,'note','{"tag": "postponed", "number": 5}','{}','later',0,'INTERRUPTED','OPEN','2026-12-29 11:02:12.954',NULL,'2026-12-29 11:02:13.053','2026-12-29 11:02:13.065000','host:2e8ed7180420',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.

Traceback (most recent call last):
  File "batchmeta/worker/attempt.py", line 79, in run
    self.ending = self._perform()
                  ^^^^^^^^^^^^^^^
  File "batchmeta/worker/attempt.py", line 98, in _perform
    return self._call(self.definition, values)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/attempt.py", line 112, in _call
    result = self._timed(lambda: function(*contexts, **values))
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/attempt.py", line 131, in _timed
    return work()
           ^^^^^^
  File "batchmeta/worker/attempt.py", line 112, in <lambda>
    result = self._timed(lambda: function(*contexts, **values))
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 78, in note
    raise RetryLater(60)
batchmeta.exceptions.RetryLater: Postponed for 60 s.
',NULL);
INSERT INTO "batch_jobs" VALUES(20,'01a2c177074c753cb6580ec1d1cca066','01a2c17706d977ec86ffe0cec5652f7a',2,'note','{"tag": "postponed", "number": 5}','{}','later',0,'RETRY_PENDING','DELAYED','2026-12-29 11:02:12.954000','2026-12-29 11:03:13.068000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO "batch_jobs" VALUES(21,'01a2c1770a01758dbd2776690fe7fd85','01a2c1770a01758dbd2776690fe7fd85',1,'sell','{"tag": "unwanted", "number": 5}','{}','later',0,'CANCEL_REQUESTED','OPEN','2026-12-29 11:02:13.765',NULL,'2026-12-29 11:02:13.901',NULL,'host:ac7c0194fc80',1,'2026-12-29 12:02:13.901000',0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
CREATE TABLE "batch_queues" ("name" varchar(100) NOT NULL PRIMARY KEY, "paused_at" datetime NULL);
INSERT INTO "batch_queues" VALUES('slow','2026-12-29 11:02:10.361000');
CREATE TABLE "batch_schedules" ("key" varchar(32) NOT NULL PRIMARY KEY, "type" varchar(100) NOT NULL, "next_tick" datetime NOT NULL, "last_tick" datetime NULL, "last_job_id" char(32) NULL);
INSERT INTO "batch_schedules" VALUES('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL);
CREATE TABLE "batch_skipped_items" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "phase" varchar(10) NOT NULL, "source" text NOT NULL, "line" bigint NOT NULL, "item" text NOT NULL, "error" text NOT NULL, "step_execution_id" bigint NOT NULL);
INSERT INTO "batch_skipped_items" VALUES(1,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',2);
INSERT INTO "batch_skipped_items" VALUES(2,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',4);
INSERT INTO "batch_skipped_items" VALUES(3,'write','in.jsonl',2,'{"number": "two"}','ValidationError: number: “two” is not a number.',8);
INSERT INTO "batch_skipped_items" VALUES(4,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',10);
INSERT INTO "batch_skipped_items" VALUES(5,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',12);
INSERT INTO "batch_skipped_items" VALUES(6,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',14);
CREATE TABLE "batch_step_execution" ("step_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NOT NULL, "step_name" varchar(100) NOT NULL, "job_execution_id" bigint NOT NULL REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "commit_count" bigint NULL, "read_count" bigint NULL, "filter_count" bigint NULL, "write_count" bigint NULL, "read_skip_count" bigint NULL, "write_skip_count" bigint NULL, "process_skip_count" bigint NULL, "rollback_count" bigint NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_step_execution" VALUES(1,1,'prepare',1,'2026-12-29 11:02:08.773032','2026-12-29 11:02:08.773032','2026-12-29 11:02:08.800177','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:08.800401');
INSERT INTO "batch_step_execution" VALUES(2,5,'load',1,'2026-12-29 11:02:08.826181','2026-12-29 11:02:08.826181','2026-12-29 11:02:08.953128','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:02:08.953228');
INSERT INTO "batch_step_execution" VALUES(3,1,'prepare',2,'2026-12-29 11:02:09.937248','2026-12-29 11:02:09.937248','2026-12-29 11:02:09.940835','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:09.940983');
INSERT INTO "batch_step_execution" VALUES(4,3,'load',2,'2026-12-29 11:02:09.948523','2026-12-29 11:02:09.948523','2026-12-29 11:02:09.970415','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.py", line 112, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in _settle
    rollbacks = self._settler.settle(entries)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/settle.py", line 62, in settle
    self._narrow(entries, self._process_and_write)
  File "batchmeta/engine/settle.py", line 77, in _narrow
    work(group)
  File "batchmeta/engine/settle.py", line 132, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/settle.py", line 160, in _process
    self._retry_or_skip("process", error, entry)
  File "batchmeta/engine/settle.py", line 128, in _retry_or_skip
    self.tolerance.skip(phase, error, entry)
  File "batchmeta/engine/tolerance.py", line 71, in skip
    self.require_skippable(error, [entry])
  File "batchmeta/engine/tolerance.py", line 67, in require_skippable
    fail(error, entries)
  File "batchmeta/engine/tolerance.py", line 101, in fail
    raise error
  File "batchmeta/engine/settle.py", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv
','2026-12-29 11:02:09.970561');
INSERT INTO "batch_step_execution" VALUES(5,3,'copy',3,'2026-12-29 11:02:10.033043','2026-12-29 11:02:10.033043','2026-12-29 11:02:10.050590','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File "batchmeta/engine/step.py", line 112, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in _settle
    rollbacks = self._settler.settle(entries)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/settle.py", line 62, in settle
    self._narrow(entries, self._process_and_write)
  File "batchmeta/engine/settle.py", line 77, in _narrow
    work(group)
  File "batchmeta/engine/settle.py", line 132, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/settle.py", line 160, in _process
    self._retry_or_skip("process", error, entry)
  File "batchmeta/engine/settle.py", line 128, in _retry_or_skip
    self.tolerance.skip(phase, error, entry)
  File "batchmeta/engine/tolerance.py", line 71, in skip
    self.require_skippable(error, [entry])
  File "batchmeta/engine/tolerance.py", line 67, in require_skippable
    fail(error, entries)
  File "batchmeta/engine/tolerance.py", line 101, in fail
    raise error
  File "batchmeta/engine/settle.py", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5
','2026-12-29 11:02:10.050742');
INSERT INTO "batch_step_execution" VALUES(6,1,'halves',4,'2026-12-29 11:02:10.356896','2026-12-29 11:02:10.356896',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-29 11:02:10.366365');
INSERT INTO "batch_step_execution" VALUES(7,1,'prepare',5,'2026-12-29 11:02:11.294556','2026-12-29 11:02:11.294556','2026-12-29 11:02:11.298529','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:11.298728');
INSERT INTO "batch_step_execution" VALUES(8,2,'load',5,'2026-12-29 11:02:11.307260','2026-12-29 11:02:11.307260',NULL,'STARTED',2,4,0,3,0,1,0,0,'EXECUTING','','2026-12-29 11:02:11.323528');
INSERT INTO "batch_step_execution" VALUES(9,1,'prepare',6,'2026-12-29 11:02:11.923212','2026-12-29 11:02:11.923212','2026-12-29 11:02:11.928187','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:11.928426');
INSERT INTO "batch_step_execution" VALUES(10,5,'load',6,'2026-12-29 11:02:11.938127','2026-12-29 11:02:11.938127','2026-12-29 11:02:11.971442','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:02:11.971538');
INSERT INTO "batch_step_execution" VALUES(11,1,'prepare',7,'2026-12-29 11:02:12.022526','2026-12-29 11:02:12.022526','2026-12-29 11:02:12.025990','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:12.026141');
INSERT INTO "batch_step_execution" VALUES(12,2,'load',7,'2026-12-29 11:02:12.032563','2026-12-29 11:02:12.032563','2026-12-29 11:02:12.054526','STOPPED',1,2,0,1,0,1,0,0,'STOPPED','','2026-12-29 11:02:12.054606');
INSERT INTO "batch_step_execution" VALUES(13,1,'prepare',8,'2026-12-29 11:02:12.889266','2026-12-29 11:02:12.889266','2026-12-29 11:02:12.896792','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:12.897012');
INSERT INTO "batch_step_execution" VALUES(14,3,'load',8,'2026-12-29 11:02:12.906534','2026-12-29 11:02:12.906534','2026-12-29 11:02:12.926774','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 140, in _execute
    body(ledger)
  File "batchmeta/engine/run.py", line 98, in <lambda>
    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())
                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 92, in run
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 108, in _chunk
    self._ledger.commit(partial(self._settle, entries))
  File " … ", line 117, in _settle
    rollbacks = self._settler.settle(entries)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/settle.py", line 62, in settle
    self._narrow(entries, self._process_and_write)
  File "batchmeta/engine/settle.py", line 77, in _narrow
    work(group)
  File "batchmeta/engine/settle.py", line 132, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/settle.py", line 160, in _process
    self._retry_or_skip("process", error, entry)
  File "batchmeta/engine/settle.py", line 128, in _retry_or_skip
    self.tolerance.skip(phase, error, entry)
  File "batchmeta/engine/tolerance.py", line 71, in skip
    self.require_skippable(error, [entry])
  File "batchmeta/engine/tolerance.py", line 67, in require_skippable
    fail(error, entries)
  File "batchmeta/engine/tolerance.py", line 101, in fail
    raise error
  File "batchmeta/engine/settle.py", line 153, in _process
    entry.output = self.processor(clone(entry.item) if clone else entry.item)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv
','2026-12-29 11:02:12.926905');
CREATE TABLE "batch_step_execution_context" ("step_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_step_execution" ("step_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_step_execution_context" VALUES(1,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(2,'{"batchmeta.position":["java.util.Arrays$ArrayList",[23,8,693068974]],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":2,"length":90,"checksum":["java.lang.Long",2230787696],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(3,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(4,'{"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.progress":0.7391304347826086,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":4,"length":42,"checksum":["java.lang.Long",3510507930],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(5,'{"batchmeta.position":["java.util.HashMap",{"order":"number,id","key":["java.util.ArrayList",[4,4]],"count":4}],"batchmeta.progress":0.6666666666666666}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(6,'{"batchmeta.split":["java.util.ArrayList",[["java.util.HashMap",{"name":"halves:0","body":"half","payload":["java.util.HashMap",{"start":1}]}],["java.util.HashMap",{"name":"halves:1","body":"half","payload":["java.util.HashMap",{"start":4}]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(7,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(8,'{"batchmeta.position":["java.util.Arrays$ArrayList",[66,4,522261873]],"batchmeta.progress":0.5789473684210527,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":8,"length":45,"checksum":["java.lang.Long",4026055382],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(9,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(10,'{"batchmeta.position":["java.util.Arrays$ArrayList",[23,8,693068974]],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":10,"length":60,"checksum":["java.lang.Long",3181066498],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(11,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(12,'{"batchmeta.position":["java.util.Arrays$ArrayList",[13,3,1743683443]],"batchmeta.progress":0.5652173913043478,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":12,"length":23,"checksum":["java.lang.Long",3441113292],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(13,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(14,'{"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.progress":0.7391304347826086,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":14,"length":48,"checksum":["java.lang.Long",3342074682],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
CREATE TABLE "batch_step_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_step_execution_seq" VALUES(14);
CREATE TABLE "batch_workers" ("id" varchar(100) NOT NULL PRIMARY KEY, "host" varchar(255) NOT NULL, "pid" integer NOT NULL, "version" varchar(50) NOT NULL, "threads" integer NOT NULL, "queues" text NOT NULL CHECK ((JSON_VALID("queues") OR "queues" IS NULL)), "types" text NOT NULL CHECK ((JSON_VALID("types") OR "types" IS NULL)), "started_at" datetime NOT NULL, "heartbeat_at" datetime NOT NULL, "expires_at" datetime NOT NULL);
INSERT INTO "batch_workers" VALUES('host:ac7c0194fc80','host',5519,'0.1.0',1,'["later"]','["copy", "export", "fan_out", "half", "load", "load_table", "note", "parted", "sell", "stock", "write_one"]','2026-12-29 11:02:13.886000','2026-12-29 11:02:13.886000','2026-12-29 11:02:43.886000');
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'batchmeta','0001_initial','2026-12-29 11:02:08.572108');
CREATE TABLE "shop_sale" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "tag" varchar(20) NOT NULL, "number" integer NOT NULL);
INSERT INTO "shop_sale" VALUES(1,'completed',1);
INSERT INTO "shop_sale" VALUES(2,'completed',2);
INSERT INTO "shop_sale" VALUES(3,'completed',3);
INSERT INTO "shop_sale" VALUES(4,'completed',4);
INSERT INTO "shop_sale" VALUES(5,'completed',5);
INSERT INTO "shop_sale" VALUES(6,'completed',6);
INSERT INTO "shop_sale" VALUES(7,'failed',1);
INSERT INTO "shop_sale" VALUES(8,'failed',2);
INSERT INTO "shop_sale" VALUES(9,'failed',3);
INSERT INTO "shop_sale" VALUES(10,'copied',1);
INSERT INTO "shop_sale" VALUES(11,'copied',2);
INSERT INTO "shop_sale" VALUES(12,'copied',3);
INSERT INTO "shop_sale" VALUES(13,'copied',4);
INSERT INTO "shop_sale" VALUES(14,'done',1);
INSERT INTO "shop_sale" VALUES(15,'keyed',1);
INSERT INTO "shop_sale" VALUES(16,'running',1);
INSERT INTO "shop_sale" VALUES(17,'running',2);
INSERT INTO "shop_sale" VALUES(18,'running',3);
INSERT INTO "shop_sale" VALUES(19,'sent',1);
INSERT INTO "shop_sale" VALUES(20,'sent',2);
INSERT INTO "shop_sale" VALUES(21,'sent',3);
INSERT INTO "shop_sale" VALUES(22,'sent',4);
INSERT INTO "shop_sale" VALUES(23,'sent',5);
INSERT INTO "shop_sale" VALUES(24,'sent',6);
INSERT INTO "shop_sale" VALUES(25,'stopped',1);
INSERT INTO "shop_sale" VALUES(26,'uploaded',1);
INSERT INTO "shop_sale" VALUES(27,'uploaded',2);
INSERT INTO "shop_sale" VALUES(28,'uploaded',3);
CREATE INDEX "batch_job_inst_name" ON "batch_job_instance" ("job_name", "job_instance_id");
CREATE INDEX "batch_job_execution_job_instance_id_c70baa9a" ON "batch_job_execution" ("job_instance_id");
CREATE INDEX "batch_job_exec_status" ON "batch_job_execution" ("status", "end_time");
CREATE INDEX "batch_job_exec_created" ON "batch_job_execution" ("create_time");
CREATE INDEX "batch_step_execution_job_execution_id_3a4ba9c9" ON "batch_step_execution" ("job_execution_id");
CREATE INDEX "batch_skipped_step" ON "batch_skipped_items" ("step_execution_id", "id");
CREATE UNIQUE INDEX "batch_jobs_idempotency" ON "batch_jobs" ("idempotency_key", "attempt_number") WHERE "idempotency_key" IS NOT NULL;
CREATE UNIQUE INDEX "batch_jobs_key_holder" ON "batch_jobs" ("concurrency_key") WHERE ("concurrency_key" IS NOT NULL AND "gate" = 'OPEN' AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE UNIQUE INDEX "batch_jobs_key_reject" ON "batch_jobs" ("concurrency_key") WHERE ("if_active" = 'reject' AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE UNIQUE INDEX "batch_jobs_live_instance" ON "batch_jobs" ("instance_key", "type") WHERE ("instance_key" IS NOT NULL AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE INDEX "batch_jobs_claim" ON "batch_jobs" ("queue", "priority" DESC, "queued_at", "id") WHERE ("gate" = 'OPEN' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_delayed" ON "batch_jobs" ("not_before") WHERE ("gate" = 'DELAYED' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_key_line" ON "batch_jobs" ("concurrency_key", "priority" DESC, "queued_at", "id") WHERE ("gate" = 'BLOCKED' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_lease" ON "batch_jobs" ("lease_expires_at", "id") WHERE "status" IN ('RUNNING', 'CANCEL_REQUESTED');
CREATE INDEX "batch_jobs_key" ON "batch_jobs" ("concurrency_key", "status") WHERE "concurrency_key" IS NOT NULL;
CREATE INDEX "batch_jobs_execution" ON "batch_jobs" ("execution_id") WHERE "execution_id" IS NOT NULL;
CREATE INDEX "batch_jobs_parent" ON "batch_jobs" ("parent_id", "status") WHERE "parent_id" IS NOT NULL;
CREATE INDEX "batch_jobs_status" ON "batch_jobs" ("status", "completion_time");
CREATE INDEX "batch_jobs_type" ON "batch_jobs" ("type", "status", "completion_time");
CREATE INDEX "batch_jobs_queued" ON "batch_jobs" ("queued_at");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',1);
INSERT INTO "sqlite_sequence" VALUES('batch_jobs',21);
INSERT INTO "sqlite_sequence" VALUES('batch_job_instance_seq',8);
INSERT INTO "sqlite_sequence" VALUES('batch_job_execution_seq',8);
INSERT INTO "sqlite_sequence" VALUES('batch_step_execution_seq',14);
INSERT INTO "sqlite_sequence" VALUES('shop_sale',28);
INSERT INTO "sqlite_sequence" VALUES('batch_skipped_items',6);
COMMIT;
