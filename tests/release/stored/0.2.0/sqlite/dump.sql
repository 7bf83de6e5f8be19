PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE "batch_deadlines" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "schedule_key" varchar(32) NOT NULL, "tick" datetime NOT NULL, "root_job_id" char(32) NULL, "due_at" datetime NOT NULL);
CREATE TABLE "batch_instance_aliases" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_name" varchar(100) NOT NULL, "content_key" varchar(32) NOT NULL, "instance_key" varchar(32) NOT NULL, CONSTRAINT "batch_aliases_content" UNIQUE ("content_key", "job_name"));
INSERT INTO "batch_instance_aliases" VALUES(1,'load','7433e030352636079df887df6d6b401e','ea80a1a414a89731795dfa7f9c3c1fe6');
INSERT INTO "batch_instance_aliases" VALUES(2,'load','1efb9e3186ea3a0a66db152c803bf2b8','4d6fd602a6d26ef2fdef188460f0420c');
INSERT INTO "batch_instance_aliases" VALUES(3,'load','83b6f195535799f76c8654b348ce3850','13673dc53ba43938037f75e136b4587a');
INSERT INTO "batch_instance_aliases" VALUES(4,'load','5159767180b9f8ef9be34e99f8b4ee74','13673dc53ba43938037f75e136b4587a');
CREATE TABLE "batch_job_children" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "fan_out_id" bigint NOT NULL, "position" integer NOT NULL, "root_job_id" char(32) NULL, "role" varchar(10) NOT NULL);
INSERT INTO "batch_job_children" VALUES(1,1,0,'01a2c18f598d74e98decf4f54367f041','OWN');
INSERT INTO "batch_job_children" VALUES(2,1,1,'01a2c18f598d74e98decf4f6578ec6d3','OWN');
INSERT INTO "batch_job_children" VALUES(3,1,2,'01a2c18f598d74e98decf4f72bfd36d6','OWN');
INSERT INTO "batch_job_children" VALUES(4,1,3,'01a2c18f598d74e98decf4f887896786','OWN');
INSERT INTO "batch_job_children" VALUES(5,1,4,'01a2c18f598d74e98decf4f934c2253c','TURN');
INSERT INTO "batch_job_children" VALUES(6,1,5,'01a2c18f598d74e98decf4fa272a4511','OWN');
CREATE TABLE "batch_job_execution" ("job_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_instance_id" bigint NOT NULL REFERENCES "batch_job_instance" ("job_instance_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_job_execution" VALUES(1,3,1,'2026-12-29 11:26:51.158041','2026-12-29 11:26:51.158041','2026-12-29 11:26:52.300600','COMPLETED','COMPLETED','','2026-12-29 11:26:52.300678');
INSERT INTO "batch_job_execution" VALUES(2,3,2,'2026-12-29 11:27:02.494176','2026-12-29 11:27:02.494176','2026-12-29 11:27:03.244236','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  Fi … ace] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)
','2026-12-29 11:27:03.244325');
INSERT INTO "batch_job_execution" VALUES(3,2,3,'2026-12-29 11:27:03.692766','2026-12-29 11:27:03.692766','2026-12-29 11:27:04.012795','FAILED','FAILED','StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File " … s
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 52, in copy
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)
','2026-12-29 11:27:04.012882');
INSERT INTO "batch_job_execution" VALUES(4,1,4,'2026-12-29 11:27:06.814386','2026-12-29 11:27:06.814386',NULL,'STARTED','UNKNOWN','','2026-12-29 11:27:06.868975');
INSERT INTO "batch_job_execution" VALUES(5,2,5,'2026-12-29 11:27:21.157025','2026-12-29 11:27:21.157025',NULL,'STARTED','UNKNOWN','','2026-12-29 11:27:21.673224');
INSERT INTO "batch_job_execution" VALUES(6,3,6,'2026-12-29 11:27:33.458730','2026-12-29 11:27:33.458730','2026-12-29 11:27:34.556941','COMPLETED','COMPLETED','','2026-12-29 11:27:34.556960');
INSERT INTO "batch_job_execution" VALUES(7,4,7,'2026-12-29 11:27:34.973597','2026-12-29 11:27:34.973597','2026-12-29 11:27:36.049613','STOPPED','STOPPED','JobCancelled: It stopped on request.','2026-12-29 11:27:36.049633');
INSERT INTO "batch_job_execution" VALUES(8,3,8,'2026-12-29 11:27:51.228918','2026-12-29 11:27:51.228918','2026-12-29 11:27:51.682337','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._comm … SError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)
','2026-12-29 11:27:51.682397');
INSERT INTO "batch_job_execution" VALUES(9,3,9,'2026-12-29 11:28:40.033313','2026-12-29 11:28:40.033313','2026-12-29 11:28:41.357148','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._comm … SError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)
','2026-12-29 11:28:41.357269');
INSERT INTO "batch_job_execution" VALUES(10,2,10,'2026-12-29 11:28:42.941285','2026-12-29 11:28:42.941285','2026-12-29 11:28:43.430546','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File " … le "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 122, in export
    run.chunks("export", reader=rows, processor=tagging(tag), writer=writer, chunk_size=2)
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)
','2026-12-29 11:28:43.430603');
INSERT INTO "batch_job_execution" VALUES(11,1,11,'2026-12-29 11:28:46.761010','2026-12-29 11:28:46.761010',NULL,'STARTED','UNKNOWN','','2026-12-29 11:28:46.860119');
CREATE TABLE "batch_job_execution_context" ("job_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_job_execution_context" VALUES(1,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(2,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(3,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(4,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(5,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(6,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(7,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(8,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(9,'{"when":["java.time.OffsetDateTime","2026-01-31T12:00:00.000001+00:00"],"price":["java.math.BigDecimal","1.10"],"nested":["java.util.ArrayList",[["java.util.UUID","00000000-0000-0000-0000-000000000007"],["java.util.HashMap",{"large":["java.math.BigInteger",1180591620717411303424]}],["java.util.Arrays$ArrayList",[["java.util.HashMap",{"@batchmeta":"[B","value":"AA=="}],["java.util.HashSet",[1]]]]]]}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(10,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(11,'{}',NULL);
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
INSERT INTO "batch_job_execution_params" VALUES(9,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'file','java.lang.String','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'tag','java.lang.String','corrected','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(10,'tag','java.lang.String','exported','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'batch','java.lang.Boolean','false','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'queue','java.lang.String','new','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'tag','java.lang.String','child','Y');
CREATE TABLE "batch_job_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_execution_seq" VALUES(11);
CREATE TABLE "batch_job_fan_outs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "step_id" bigint NOT NULL, "parent_id" bigint NOT NULL, "waiter_id" bigint NOT NULL, "max_parallel" integer NULL, "active_since" datetime NULL);
INSERT INTO "batch_job_fan_outs" VALUES(1,'all',18,27,27,4,'2026-12-29 11:28:46.960');
CREATE TABLE "batch_job_instance" ("job_instance_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_name" varchar(100) NOT NULL, "job_key" varchar(32) NOT NULL, CONSTRAINT "batch_job_inst_un" UNIQUE ("job_name", "job_key"));
INSERT INTO "batch_job_instance" VALUES(1,0,'load','ea4c4a756ebee812450d4069d72b852b');
INSERT INTO "batch_job_instance" VALUES(2,0,'load','b9c3c41efbf799ed867b57e07b9859c4');
INSERT INTO "batch_job_instance" VALUES(3,0,'copy','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO "batch_job_instance" VALUES(4,0,'parted','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO "batch_job_instance" VALUES(5,0,'load','d58812c6b68916ae0cb72e8ffc76222f');
INSERT INTO "batch_job_instance" VALUES(6,0,'load','ea80a1a414a89731795dfa7f9c3c1fe6');
INSERT INTO "batch_job_instance" VALUES(7,0,'load','5db6bd135ad1e39445ee4f9381adbbf0');
INSERT INTO "batch_job_instance" VALUES(8,0,'load','4d6fd602a6d26ef2fdef188460f0420c');
INSERT INTO "batch_job_instance" VALUES(9,0,'load','13673dc53ba43938037f75e136b4587a');
INSERT INTO "batch_job_instance" VALUES(10,0,'export','7380bfbac7df3ec0eafc6467656e32fe');
INSERT INTO "batch_job_instance" VALUES(11,0,'fan_out','87863856bfafb95be4ea7c2bd5d8e509');
CREATE TABLE "batch_job_instance_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_instance_seq" VALUES(11);
CREATE TABLE "batch_job_labels" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "name" varchar(50) NOT NULL, "value" varchar(200) NOT NULL);
INSERT INTO "batch_job_labels" VALUES(1,'01a2c18f37f6756a87f365ad1469ce47','tenant','acme');
CREATE TABLE "batch_job_logs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "number" bigint NOT NULL, "time" datetime NOT NULL, "level" varchar(20) NOT NULL, "logger" varchar(200) NOT NULL, "message" text NOT NULL, CONSTRAINT "batch_logs_line" UNIQUE ("root_job_id", "attempt_number", "number"));
INSERT INTO "batch_job_logs" VALUES(1,'01a2c18f38c073199b20a7cc17af604b',1,1,'2026-12-29 11:28:46.852059','WARNING','tests.release.shop.jobs','Handing out child.');
CREATE TABLE "batch_jobs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" char(32) NOT NULL UNIQUE, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "type" varchar(100) NOT NULL, "payload" text NOT NULL CHECK ((JSON_VALID("payload") OR "payload" IS NULL)), "secrets" text NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "queue" varchar(100) NOT NULL, "priority" integer NOT NULL, "status" varchar(20) NOT NULL, "gate" varchar(10) NOT NULL, "queued_at" datetime DEFAULT (STRFTIME('%Y-%m-%d %H:%M:%f', 'NOW')) NOT NULL, "not_before" datetime NULL, "execution_time" datetime NULL, "completion_time" datetime NULL, "worker_id" varchar(100) NULL, "fencing_token" bigint NOT NULL, "lease_expires_at" datetime NULL, "failures" integer NOT NULL, "recoveries" integer NOT NULL, "idempotency_key" varchar(255) NULL, "concurrency_key" varchar(255) NULL, "if_active" varchar(10) NOT NULL, "scheduled_for" datetime NULL, "run_id" bigint NULL, "instance_key" varchar(32) NULL, "parent_id" bigint NULL, "partition" varchar(100) NOT NULL, "result" text NULL CHECK ((JSON_VALID("result") OR "result" IS NULL)), "progress" text NULL CHECK ((JSON_VALID("progress") OR "progress" IS NULL)), "error_type" varchar(255) NOT NULL, "error" text NOT NULL, "execution_id" bigint NULL, "labels" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "defaulted" text NULL CHECK ((JSON_VALID("defaulted") OR "defaulted" IS NULL)), "concurrency" integer DEFAULT 1 NOT NULL, "slot" integer DEFAULT 0 NOT NULL, "rate_key" varchar(255) NULL, "rate_limit" integer NULL, "rate_period" real NULL, "fair_key" varchar(255) DEFAULT '' NOT NULL, "accepts_changes" bool DEFAULT 0 NOT NULL, CONSTRAINT "batch_jobs_lineage" UNIQUE ("root_job_id", "attempt_number"));
INSERT INTO "batch_jobs" VALUES(1,'01a2c18d93ff739dbed99c0f3bdbf4a7','01a2c18d93ff739dbed99c0f3bdbf4a7',1,'load','{"tag": "completed", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'COMPLETED','OPEN','2026-12-29 11:26:50.948',NULL,'2026-12-29 11:26:51.029','2026-12-29 11:26:52.364000','host:131b5be2e358',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea4c4a756ebee812450d4069d72b852b',NULL,'',NULL,'{"done": 7, "total": 7, "message": "load"}','','',1,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(2,'01a2c18dc09a75d0ad90fd715f46f519','01a2c18dc09a75d0ad90fd715f46f519',1,'load','{"tag": "failed", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2026-12-29 11:27:02.356',NULL,'2026-12-29 11:27:02.402','2026-12-29 11:27:03.273000','host:5bae709d1d02',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'b9c3c41efbf799ed867b57e07b9859c4',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 178, in _commit_at_first_try
    self._state.commit(write)
  File "batchmeta/engine/step.py", line 138, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 184, in _write_chunk
    counters = processor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)
',2,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(3,'01a2c18dc526751baff779ccfda06810','01a2c18dc526751baff779ccfda06810',1,'copy','{}','{}','default',0,'FAILED','OPEN','2026-12-29 11:27:03.480',NULL,'2026-12-29 11:27:03.518','2026-12-29 11:27:04.013000','host:a3dc4fbbc2e8',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{"done": 4, "total": 6, "message": "copy"}','builtins.OSError','StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 178, in _commit_at_first_try
    self._state.commit(write)
  File "batchmeta/engine/step.py", line 138, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 184, in _write_chunk
    counters = processor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 52, in copy
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)
',3,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(4,'01a2c18dc7e6755b80193a7da44619b1','01a2c18dc7e6755b80193a7da44619b1',1,'sell','{"tag": "done", "number": 1}','{}','default',0,'COMPLETED','OPEN','2026-12-29 11:27:04.170',NULL,'2026-12-29 11:27:06.350','2026-12-29 11:27:06.521','host:cddd08d97c57',1,NULL,0,0,'sold',NULL,'wait',NULL,NULL,NULL,NULL,'','{"sold": 1}',NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(5,'01a2c18dc8027735870b693915b6742b','01a2c18dc8027735870b693915b6742b',1,'sell','{"tag": "retried", "number": 5}','{}','default',0,'FAILED','OPEN','2026-12-29 11:27:04.205',NULL,'2026-12-29 11:27:06.592','2026-12-29 11:27:06.674000','host:cddd08d97c57',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'builtins.OSError','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 70, in perform
    outcome = replace(super().perform(), progress=self.controls.progress)
                      ^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 39, in perform
    self._within_timeout(lambda: function(*contexts, **values)), contexts
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/base.py", line 181, in _within_timeout
    return work()
           ^^^^^^
  File "batchmeta/worker/runners/plain.py", line 39, in <lambda>
    self._within_timeout(lambda: function(*contexts, **values)), contexts
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 70, in sell
    Sale.objects.create(**tagging(tag)({"number": number}))
                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(6,'01a2c18dc82a757abb3e4614f18e1ce3','01a2c18dc82a757abb3e4614f18e1ce3',1,'parted','{}','{}','slow',0,'WAITING','OPEN','2026-12-29 11:27:04.240',NULL,'2026-12-29 11:27:06.767',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{"done": 0, "total": 2, "message": "halves"}','','',4,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(7,'01a2c18dc843724099c46a146509f879','01a2c18dc843724099c46a146509f879',1,'sell','{"tag": "cancelled", "number": 0}','{}','default',0,'CANCELLED','OPEN','2026-12-29 11:27:04.261',NULL,NULL,'2026-12-29 11:27:04.419000',NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.JobCancelled','JobCancelled: It was cancelled while waiting.',NULL,'{}','["number"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(8,'01a2c18dc93577a58bf188bf7b9d60f8','01a2c18dc93577a58bf188bf7b9d60f8',1,'sell','{"tag": "delayed", "number": 0}','{}','default',0,'QUEUED','OPEN','2026-12-29 11:27:04.502','2026-12-29 11:28:04.501000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','["number"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(9,'01a2c18dc97c74fbbdeb58ea9ca19514','01a2c18dc97c74fbbdeb58ea9ca19514',1,'sell','{"tag": "keyed", "number": 1}','{}','slow',-1,'QUEUED','OPEN','2026-12-29 11:27:04.580','2026-12-29 11:27:04.572000',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(10,'01a2c18dc9b073c8aa9a3b6111631b59','01a2c18dc9b073c8aa9a3b6111631b59',1,'sell','{"tag": "keyed", "number": 2}','{}','slow',-1,'QUEUED','BLOCKED','2026-12-29 11:27:04.630','2026-12-29 11:27:04.624000',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(11,'01a2c18dd1bc7115b41558b08b28a962','01a2c18dc8027735870b693915b6742b',2,'sell','{"tag": "retried", "number": 5}','{}','default',0,'RETRY_PENDING','OPEN','2026-12-29 11:27:06.685','2026-12-29 11:28:17.219217',NULL,NULL,NULL,1,NULL,1,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(12,'01a2c18dd319728f8b8488bba1cca315','01a2c18dd319728f8b8488bba1cca315',1,'half','{"start": 1}','{}','slow',0,'QUEUED','OPEN','2026-12-29 11:27:07.034',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:0',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(13,'01a2c18dd319728f8b8488bc213a5e57','01a2c18dd319728f8b8488bc213a5e57',1,'half','{"start": 4}','{}','slow',0,'QUEUED','HELD','2026-12-29 11:27:07.034',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:1',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(14,'01a2c18e0422725cab14586ec168ded8','01a2c18e0422725cab14586ec168ded8',1,'load','{"tag": "queued", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'QUEUED','OPEN','2026-12-29 11:27:19.722',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'912a226b00c9f958e02b0c1cce366b22',NULL,'',NULL,NULL,'','',NULL,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(15,'01a2c18e07bb722fb81f57a3089ad215','01a2c18e07bb722fb81f57a3089ad215',1,'load','{"tag": "running", "file": "in.jsonl", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'RUNNING','OPEN','2026-12-29 11:27:20.550',NULL,'2026-12-29 11:27:20.825',NULL,'host:d5a7aa9d39b4',1,'2026-12-29 12:27:20.825000',0,0,NULL,NULL,'wait',NULL,NULL,'d58812c6b68916ae0cb72e8ffc76222f',NULL,'',NULL,NULL,'','',5,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(16,'01a2c18e38a67766a19e11360015f5df','01a2c18e38a67766a19e11360015f5df',1,'load','{"tag": "sent", "file": "storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'COMPLETED','OPEN','2026-12-29 11:27:33.219',NULL,'2026-12-29 11:27:33.372','2026-12-29 11:27:34.594000','host:15925828195e',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea80a1a414a89731795dfa7f9c3c1fe6',NULL,'',NULL,'{"done": 7, "total": 7, "message": "load"}','','',6,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(17,'01a2c18e3f957483859c161085859b66','01a2c18e3f957483859c161085859b66',1,'load','{"tag": "stopped", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'CANCELLED','OPEN','2026-12-29 11:27:34.826',NULL,'2026-12-29 11:27:34.884','2026-12-29 11:27:36.050000','host:fef446c57c31',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5db6bd135ad1e39445ee4f9381adbbf0',NULL,'',NULL,'{"done": 2, "total": 4, "message": "load"}','batchmeta.exceptions.JobCancelled','JobCancelled: It stopped on request.',7,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(18,'01a2c18e7ea07650bec4cffa9af02745','01a2c18e7ea07650bec4cffa9af02745',1,'load','{"tag": "uploaded", "file": "storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2026-12-29 11:27:51.077',NULL,'2026-12-29 11:27:51.143','2026-12-29 11:27:51.712000','host:e23e9bfe0132',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'4d6fd602a6d26ef2fdef188460f0420c',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 178, in _commit_at_first_try
    self._state.commit(write)
  File "batchmeta/engine/step.py", line 138, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 184, in _write_chunk
    counters = processor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)
',8,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(19,'01a2c18e825770eda2346addb538b28e','01a2c18e825770eda2346addb538b28e',1,'note','{"tag": "postponed", "number": 5}','{}','later',0,'INTERRUPTED','OPEN','2026-12-29 11:27:51.896',NULL,'2026-12-29 11:27:53.328','2026-12-29 11:27:53.450000','host:0b9be314d351',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 39, in perform
    self._within_timeout(lambda: function(*contexts, **values)), contexts
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/base.py", line 181, in _within_timeout
    return work()
           ^^^^^^
  File "batchmeta/worker/runners/plain.py", line 39, in <lambda>
    self._within_timeout(lambda: function(*contexts, **values)), contexts
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 78, in note
    raise RetryLater(60)
batchmeta.exceptions.RetryLater: Postponed for 60 s.
',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(20,'01a2c18e88a17069943d616aca769818','01a2c18e825770eda2346addb538b28e',2,'note','{"tag": "postponed", "number": 5}','{}','later',0,'RETRY_PENDING','OPEN','2026-12-29 11:27:51.896000','2026-12-29 11:28:53.505000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(21,'01a2c18ec66b7448b1ec881d8cef13cf','01a2c18ec66b7448b1ec881d8cef13cf',1,'sell','{"tag": "unwanted", "number": 5}','{}','later',0,'CANCEL_REQUESTED','OPEN','2026-12-29 11:28:09.372',NULL,'2026-12-29 11:28:12.727',NULL,'host:ab40434fcb30',1,'2026-12-29 12:28:12.727000',0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(22,'01a2c18f37f6756a87f365ad1469ce47','01a2c18f37f6756a87f365ad1469ce47',1,'note','{"tag": "labelled", "number": 0}','{}','new',0,'QUEUED','DELAYED','2026-12-29 11:28:38.428','2026-12-29 11:29:38.402000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{"tenant": "acme"}','["number"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(23,'01a2c18f385d77e593804d638934bb9b','01a2c18f385d77e593804d638934bb9b',1,'note','{"tag": "rated", "number": 1}','{}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:38.532','2026-12-29 11:28:38.493000','2026-12-29 11:28:45.960','2026-12-29 11:28:46.198','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0);
INSERT INTO "batch_jobs" VALUES(24,'01a2c18f385d77e593804d643b1ccff5','01a2c18f385d77e593804d643b1ccff5',1,'note','{"tag": "rated", "number": 2}','{}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:38.532','2026-12-29 11:28:38.493000','2026-12-29 11:28:46.337','2026-12-29 11:28:46.634','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0);
INSERT INTO "batch_jobs" VALUES(25,'01a2c18f385d77e593804d657f107cfb','01a2c18f385d77e593804d657f107cfb',1,'note','{"tag": "rated", "number": 3}','{}','new',0,'QUEUED','THROTTLED','2026-12-29 11:28:38.532','2026-12-29 11:28:38.493000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0);
INSERT INTO "batch_jobs" VALUES(26,'01a2c18f385d77e593804d665628780c','01a2c18f385d77e593804d665628780c',1,'note','{"tag": "rated", "number": 4}','{}','new',0,'QUEUED','THROTTLED','2026-12-29 11:28:38.532','2026-12-29 11:28:38.493000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0);
INSERT INTO "batch_jobs" VALUES(27,'01a2c18f38c073199b20a7cc17af604b','01a2c18f38c073199b20a7cc17af604b',1,'fan_out','{"tag": "child", "queue": "new", "batch": false}','{}','new',0,'WAITING','OPEN','2026-12-29 11:28:38.630',NULL,'2026-12-29 11:28:46.708',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'87863856bfafb95be4ea7c2bd5d8e509',NULL,'',NULL,NULL,'','',11,'{}','["batch"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(28,'01a2c18f397075809bdc7d2b6061fdc3','01a2c18f397075809bdc7d2b6061fdc3',1,'note','{"tag": "limited", "number": 1}','{"This job needs a worker of batchmeta 0.2": null}','slow',0,'QUEUED','FAIR','2026-12-29 11:28:38.770','2026-12-29 11:28:38.768000',NULL,NULL,NULL,0,NULL,0,0,NULL,'two','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',2,0,NULL,NULL,NULL,'acme',0);
INSERT INTO "batch_jobs" VALUES(29,'01a2c18f398c717186194d2e1836c6e2','01a2c18f398c717186194d2e1836c6e2',1,'note','{"tag": "limited", "number": 2}','{"This job needs a worker of batchmeta 0.2": null}','slow',0,'QUEUED','FAIR','2026-12-29 11:28:38.797','2026-12-29 11:28:38.796000',NULL,NULL,NULL,0,NULL,0,0,NULL,'two','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',2,1,NULL,NULL,NULL,'acme',0);
INSERT INTO "batch_jobs" VALUES(30,'01a2c18f39a1771797b8a021f8a0a5b2','01a2c18f39a1771797b8a021f8a0a5b2',1,'note','{"tag": "limited", "number": 3}','{"This job needs a worker of batchmeta 0.2": null}','slow',0,'QUEUED','BLOCKED','2026-12-29 11:28:38.818','2026-12-29 11:28:38.817000',NULL,NULL,NULL,0,NULL,0,0,NULL,'two','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',2,0,NULL,NULL,NULL,'acme',0);
INSERT INTO "batch_jobs" VALUES(31,'01a2c18f3c8e7046a5e251b0b77453a6','01a2c18f3c8e7046a5e251b0b77453a6',1,'load','{"tag": "corrected", "file": "storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2026-12-29 11:28:39.720',NULL,'2026-12-29 11:28:39.822','2026-12-29 11:28:41.481000','host:b9c8abe640b5',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'13673dc53ba43938037f75e136b4587a',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 178, in _commit_at_first_try
    self._state.commit(write)
  File "batchmeta/engine/step.py", line 138, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 184, in _write_chunk
    counters = processor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)
',9,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(32,'01a2c18f489371239a64b54b96d49df3','01a2c18f3c8e7046a5e251b0b77453a6',2,'load','{"tag": "corrected", "file": "storage://default/batchmeta-uploads/b9e388d97af315f8ef09434f75d0e2c5/right.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret", "This job needs a worker of batchmeta 0.2": null}','default',0,'RETRY_PENDING','OPEN','2026-12-29 11:28:42.644','2026-12-29 11:28:42.643000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'13673dc53ba43938037f75e136b4587a',NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(33,'01a2c18f48ba7325b9e9cfaae05137e9','01a2c18f48ba7325b9e9cfaae05137e9',1,'export','{"tag": "exported"}','{}','default',0,'FAILED','OPEN','2026-12-29 11:28:42.720',NULL,'2026-12-29 11:28:42.761','2026-12-29 11:28:43.469000','host:d4eb96960250',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'7380bfbac7df3ec0eafc6467656e32fe',NULL,'',NULL,'{"done": 4, "total": 6, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 178, in _commit_at_first_try
    self._state.commit(write)
  File "batchmeta/engine/step.py", line 138, in commit
    advance = work()
              ^^^^^^
  File "batchmeta/engine/chunks.py", line 184, in _write_chunk
    counters = processor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 43, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 62, in execute
    result = jsonable(definition.function(run, **session.values))
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 122, in export
    run.chunks("export", reader=rows, processor=tagging(tag), writer=writer, chunk_size=2)
  File "batchmeta/engine/run.py", line 150, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 65, in run
    return self._visit(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 121, in _visit
    return self._execute(state, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 164, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)
',10,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(34,'01a2c18f598d74e98decf4f54367f041','01a2c18f598d74e98decf4f54367f041',1,'note','{"tag": "child", "number": 1}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:47.029','2026-12-29 11:28:47.365000','2026-12-29 11:28:47.451','2026-12-29 11:28:47.541','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(35,'01a2c18f598d74e98decf4f6578ec6d3','01a2c18f598d74e98decf4f6578ec6d3',1,'note','{"tag": "child", "number": 2}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:47.029','2026-12-29 11:28:47.365000','2026-12-29 11:28:48.061','2026-12-29 11:28:48.216','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(36,'01a2c18f598d74e98decf4f72bfd36d6','01a2c18f598d74e98decf4f72bfd36d6',1,'note','{"tag": "child", "number": 3}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:47.029','2026-12-29 11:28:47.365000','2026-12-29 11:28:48.604','2026-12-29 11:28:48.733','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(37,'01a2c18f598d74e98decf4f887896786','01a2c18f598d74e98decf4f887896786',1,'note','{"tag": "child", "number": 4}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:47.029','2026-12-29 11:28:47.365000','2026-12-29 11:28:49.100','2026-12-29 11:28:49.242','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(38,'01a2c18f598d74e98decf4f934c2253c','01a2c18f598d74e98decf4f934c2253c',1,'note','{"tag": "child", "number": 5}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'INTERRUPTED','OPEN','2026-12-29 11:28:47.029','2026-12-29 11:28:47.805000','2026-12-29 11:28:49.461','2026-12-29 11:28:49.570000','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 97, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 39, in perform
    self._within_timeout(lambda: function(*contexts, **values)), contexts
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/base.py", line 181, in _within_timeout
    return work()
           ^^^^^^
  File "batchmeta/worker/runners/plain.py", line 39, in <lambda>
    self._within_timeout(lambda: function(*contexts, **values)), contexts
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 78, in note
    raise RetryLater(60)
batchmeta.exceptions.RetryLater: Postponed for 60 s.
',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(39,'01a2c18f598d74e98decf4fa272a4511','01a2c18f598d74e98decf4fa272a4511',1,'note','{"tag": "child", "number": 6}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'COMPLETED','OPEN','2026-12-29 11:28:47.029','2026-12-29 11:28:48.473000','2026-12-29 11:28:49.766','2026-12-29 11:28:49.910','host:863b0f907ae4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(40,'01a2c18f63b770bb86a524bac36680da','01a2c18f598d74e98decf4f934c2253c',2,'note','{"tag": "child", "number": 5}','{"This job needs a worker of batchmeta 0.2": null}','new',0,'RETRY_PENDING','DELAYED','2026-12-29 11:28:47.029000','2026-12-29 11:29:49.592000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(41,'01a2c18f98d0774b89fb6f747fcb593d','01a2c18f98d0774b89fb6f747fcb593d',1,'preview:load_table','{"tag": "previewed", "table": {"file": "storage://default/batchmeta-uploads/0fcf2383702e36ca3daa3cdbed5806dd/german.csv", "columns": {"Zahl": "number"}}}','{}','previews',0,'COMPLETED','OPEN','2026-12-29 11:29:03.222',NULL,'2026-12-29 11:29:04.580','2026-12-29 11:29:04.738000','host:a472a7adbf21',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'','{"load": {"read": 7, "written": 6, "created": 6, "updated": 0, "unchanged": 0, "filtered": 0, "skipped": 1, "changes": [{"line": 2, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 1]}}, {"line": 4, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 2]}}, {"line": 5, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 3]}}, {"line": 6, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 4]}}, {"line": 7, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 5]}}, {"line": 8, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 6]}}], "errors": [{"line": 3, "error": "ValidationError: number: \u201ctwo\u201d is not a number.", "errors": {"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}, "item": "number: two"}], "errors_by_field": {"number": 1}, "failure": null, "field_names": []}}','{"done": 7, "total": 7, "message": "load"}','','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0);
CREATE TABLE "batch_queues" ("name" varchar(100) NOT NULL PRIMARY KEY, "paused_at" datetime NULL, "paused_by" varchar(150) DEFAULT '' NOT NULL);
INSERT INTO "batch_queues" VALUES('slow','2026-12-29 11:27:06.935000','');
CREATE TABLE "batch_rate_windows" ("key" varchar(255) NOT NULL PRIMARY KEY, "admitted" text NOT NULL CHECK ((JSON_VALID("admitted") OR "admitted" IS NULL)), "started" text NOT NULL CHECK ((JSON_VALID("started") OR "started" IS NULL)), "last_turns" text NOT NULL CHECK ((JSON_VALID("last_turns") OR "last_turns" IS NULL)), "due_at" datetime NULL);
INSERT INTO "batch_rate_windows" VALUES('note','{}','[[1798547326.582437, 2]]','[[0, ""]]','2026-12-29 12:28:46.582437');
CREATE TABLE "batch_schedules" ("key" varchar(32) NOT NULL PRIMARY KEY, "type" varchar(100) NOT NULL, "next_tick" datetime NOT NULL, "last_tick" datetime NULL, "last_job_id" char(32) NULL, "name" varchar(150) DEFAULT '' NOT NULL, "in_code" bool DEFAULT 1 NOT NULL, "expression" varchar(1000) DEFAULT '' NOT NULL, "zone" varchar(100) DEFAULT '' NOT NULL, "params" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("params") OR "params" IS NULL)), "secrets" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "labels" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "expect_within" bigint NULL, "paused_at" datetime NULL, "refusal" varchar(500) DEFAULT '' NOT NULL, "missed_tick" datetime NULL, "unserved_from" datetime NULL, "abandoned" bool DEFAULT 0 NOT NULL);
INSERT INTO "batch_schedules" VALUES('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL,'code:sell',1,'0 0 29 2 *','America/Chicago','{}','{}','{}',NULL,NULL,'',NULL,NULL,0);
INSERT INTO "batch_schedules" VALUES('168aa7975446d7c5d6624ac53a2556d7','note','2028-02-29 00:00:00',NULL,NULL,'live',0,'0 0 29 2 *','UTC','{"tag": "live"}','{}','{}',3600000000,NULL,'',NULL,NULL,0);
INSERT INTO "batch_schedules" VALUES('0fd205935c4e6e9fe11b1c7a1ffa12ce','note','9000-01-01 00:00:00',NULL,NULL,'paused',0,'0 0 29 2 *','UTC','{"tag": "paused"}','{}','{}',3600000000,'2026-12-29 11:28:39.073000','',NULL,NULL,0);
CREATE TABLE "batch_skipped_items" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "phase" varchar(10) NOT NULL, "source" text NOT NULL, "line" bigint NOT NULL, "item" text NOT NULL, "error" text NOT NULL, "step_execution_id" bigint NOT NULL, "errors" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("errors") OR "errors" IS NULL)), "rows" text NULL);
INSERT INTO "batch_skipped_items" VALUES(1,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',2,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(2,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',4,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(3,'write','in.jsonl',2,'{"number": "two"}','ValidationError: number: “two” is not a number.',8,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(4,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',10,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(5,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',12,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(6,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',14,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(7,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',16,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
CREATE TABLE "batch_step_execution" ("step_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NOT NULL, "step_name" varchar(100) NOT NULL, "job_execution_id" bigint NOT NULL REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "commit_count" bigint NULL, "read_count" bigint NULL, "filter_count" bigint NULL, "write_count" bigint NULL, "read_skip_count" bigint NULL, "write_skip_count" bigint NULL, "process_skip_count" bigint NULL, "rollback_count" bigint NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_step_execution" VALUES(1,1,'prepare',1,'2026-12-29 11:26:51.384706','2026-12-29 11:26:51.384706','2026-12-29 11:26:51.462865','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:26:51.473404');
INSERT INTO "batch_step_execution" VALUES(2,5,'load',1,'2026-12-29 11:26:51.566491','2026-12-29 11:26:51.566491','2026-12-29 11:26:52.202963','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:26:52.210152');
INSERT INTO "batch_step_execution" VALUES(3,1,'prepare',2,'2026-12-29 11:27:02.596958','2026-12-29 11:27:02.596958','2026-12-29 11:27:02.652399','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:27:02.652661');
INSERT INTO "batch_step_execution" VALUES(4,3,'load',2,'2026-12-29 11:27:02.784860','2026-12-29 11:27:02.784860','2026-12-29 11:27:03.128581','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/en … ess()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv
','2026-12-29 11:27:03.129177');
INSERT INTO "batch_step_execution" VALUES(5,3,'copy',3,'2026-12-29 11:27:03.752511','2026-12-29 11:27:03.752511','2026-12-29 11:27:03.949091','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chu … sor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5
','2026-12-29 11:27:03.964983');
INSERT INTO "batch_step_execution" VALUES(6,1,'halves',4,'2026-12-29 11:27:06.869701','2026-12-29 11:27:06.869701',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-29 11:27:06.981398');
INSERT INTO "batch_step_execution" VALUES(7,1,'prepare',5,'2026-12-29 11:27:21.397802','2026-12-29 11:27:21.397802','2026-12-29 11:27:21.499860','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:27:21.500275');
INSERT INTO "batch_step_execution" VALUES(8,2,'load',5,'2026-12-29 11:27:21.673994','2026-12-29 11:27:21.673994',NULL,'STARTED',2,4,0,3,0,1,0,0,'EXECUTING','','2026-12-29 11:27:21.967886');
INSERT INTO "batch_step_execution" VALUES(9,1,'prepare',6,'2026-12-29 11:27:33.606227','2026-12-29 11:27:33.606227','2026-12-29 11:27:33.666540','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:27:33.666778');
INSERT INTO "batch_step_execution" VALUES(10,5,'load',6,'2026-12-29 11:27:33.749337','2026-12-29 11:27:33.749337','2026-12-29 11:27:34.512888','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:27:34.513053');
INSERT INTO "batch_step_execution" VALUES(11,1,'prepare',7,'2026-12-29 11:27:35.048112','2026-12-29 11:27:35.048112','2026-12-29 11:27:35.117196','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:27:35.117472');
INSERT INTO "batch_step_execution" VALUES(12,2,'load',7,'2026-12-29 11:27:35.220734','2026-12-29 11:27:35.220734','2026-12-29 11:27:35.870272','STOPPED',1,2,0,1,0,1,0,0,'STOPPED','','2026-12-29 11:27:35.986639');
INSERT INTO "batch_step_execution" VALUES(13,1,'prepare',8,'2026-12-29 11:27:51.315011','2026-12-29 11:27:51.315011','2026-12-29 11:27:51.352456','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:27:51.352643');
INSERT INTO "batch_step_execution" VALUES(14,3,'load',8,'2026-12-29 11:27:51.407823','2026-12-29 11:27:51.407823','2026-12-29 11:27:51.606471','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
         … ", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv
','2026-12-29 11:27:51.606771');
INSERT INTO "batch_step_execution" VALUES(15,1,'prepare',9,'2026-12-29 11:28:40.213049','2026-12-29 11:28:40.213049','2026-12-29 11:28:40.419364','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:28:40.419616');
INSERT INTO "batch_step_execution" VALUES(16,3,'load',9,'2026-12-29 11:28:40.516737','2026-12-29 11:28:40.516737','2026-12-29 11:28:41.114151','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
         … ", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv
','2026-12-29 11:28:41.114509');
INSERT INTO "batch_step_execution" VALUES(17,3,'export',10,'2026-12-29 11:28:42.997605','2026-12-29 11:28:42.997605','2026-12-29 11:28:43.326954','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 128, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 153, in _chunk
    if not self._commit_at_first_try(write):
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chu … sor.process()
               ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 84, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunk_processor.py", line 108, in _try
    work(group)
  File "batchmeta/engine/chunk_processor.py", line 168, in _process_and_write
    self._process(group, watch, changed)
  File "batchmeta/engine/chunk_processor.py", line 198, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunk_processor.py", line 161, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunk_processor.py", line 164, in _skip
    self.chunk.skipped[place] = self.fault_policy.skip(phase, error, self.chunk.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/fault_policy.py", line 76, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/fault_policy.py", line 72, in require_skippable
    fail(error, records)
  File "batchmeta/engine/fault_policy.py", line 120, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunk_processor.py", line 190, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5
','2026-12-29 11:28:43.357908');
INSERT INTO "batch_step_execution" VALUES(18,1,'all',11,'2026-12-29 11:28:46.860720','2026-12-29 11:28:46.860720',NULL,'STARTED',1,0,0,0,0,0,0,0,'EXECUTING','','2026-12-29 11:28:47.063618');
CREATE TABLE "batch_step_execution_context" ("step_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_step_execution" ("step_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_step_execution_context" VALUES(1,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(2,'{"batchmeta.position":["java.util.Arrays$ArrayList",[23,8,693068974]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":2,"length":90,"checksum":["java.lang.Long",2230787696],"path":"completed.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.outputs":["java.util.ArrayList",[["java.util.HashMap",{"file":"shop/completed.out","size":90,"checksum":["java.lang.Long",2230787696]}]]],"batchmeta.row_counts":"step 2: 6 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(3,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(4,'{"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.7391304347826086,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":4,"length":42,"checksum":["java.lang.Long",3510507930],"path":"failed.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 4: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(5,'{"batchmeta.position":["java.util.HashMap",{"order":"number,id","key":["java.util.ArrayList",[4,4]],"count":4}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a queryset","table":"shop_sale","database":"default","ordering":"number, id"}],"batchmeta.progress":0.6666666666666666,"batchmeta.row_counts":"step 5: 4 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(6,'{"batchmeta.split":["java.util.ArrayList",[["java.util.HashMap",{"name":"halves:0","body":"half","payload":["java.util.HashMap",{"start":1}]}],["java.util.HashMap",{"name":"halves:1","body":"half","payload":["java.util.HashMap",{"start":4}]}]]],"batchmeta.defaulted":["java.util.ArrayList",[["java.util.ArrayList",[]],["java.util.ArrayList",[]]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(7,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(8,'{"batchmeta.position":["java.util.Arrays$ArrayList",[66,4,522261873]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a JSON Lines file"}],"batchmeta.progress":0.5789473684210527,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":8,"length":45,"checksum":["java.lang.Long",4026055382],"path":"running.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 8: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(9,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(10,'{"batchmeta.position":["java.util.Arrays$ArrayList",[23,8,693068974]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":10,"length":60,"checksum":["java.lang.Long",3181066498],"path":"sent.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.outputs":["java.util.ArrayList",[["java.util.HashMap",{"file":"shop/sent.out","size":60,"checksum":["java.lang.Long",3181066498]}]]],"batchmeta.row_counts":"step 10: 6 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(11,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(12,'{"batchmeta.position":["java.util.Arrays$ArrayList",[13,3,1743683443]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.5652173913043478,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":12,"length":23,"checksum":["java.lang.Long",3441113292],"path":"stopped.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 12: 1 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(13,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(14,'{"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.7391304347826086,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":14,"length":48,"checksum":["java.lang.Long",3342074682],"path":"uploaded.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 14: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(15,'{}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(16,'{"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.7391304347826086,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":16,"length":51,"checksum":["java.lang.Long",3442963047],"path":"corrected.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 16: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(17,'{"batchmeta.position":4,"batchmeta.position_basis":["java.util.HashMap",{"kind":"an iterable"}],"batchmeta.full_position":["java.util.HashMap",{"count":4,"length":6,"sorted":false,"columns":["java.util.Arrays$ArrayList",["number"]],"first":["java.util.Arrays$ArrayList",[["java.lang.Long",2273580365]]],"checksums":["java.util.Arrays$ArrayList",[1011060372]]}],"batchmeta.progress":0.6666666666666666,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":17,"length":60,"checksum":1043948081,"path":"storage://default/exported.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(18,'{"batchmeta.fan_out":1}',NULL);
CREATE TABLE "batch_step_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_step_execution_seq" VALUES(18);
CREATE TABLE "batch_workers" ("id" varchar(100) NOT NULL PRIMARY KEY, "host" varchar(255) NOT NULL, "pid" integer NOT NULL, "version" varchar(50) NOT NULL, "threads" integer NOT NULL, "queues" text NOT NULL CHECK ((JSON_VALID("queues") OR "queues" IS NULL)), "types" text NOT NULL CHECK ((JSON_VALID("types") OR "types" IS NULL)), "started_at" datetime NOT NULL, "heartbeat_at" datetime NOT NULL, "expires_at" datetime NOT NULL, "stopping" bool DEFAULT 0 NOT NULL);
INSERT INTO "batch_workers" VALUES('host:ab40434fcb30','host',31637,'0.2.0',1,'["later"]','["copy", "export", "fan_out", "half", "load", "load_table", "note", "parted", "preview:copy", "preview:export", "preview:fan_out", "preview:load", "preview:load_table", "preview:parted", "preview:stock", "preview:write_one", "sell", "stock", "write_one"]','2026-12-29 11:28:12.210000','2026-12-29 11:28:12.210000','2026-12-29 11:28:42.210000',0);
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'batchmeta','0001_initial','2026-12-29 11:26:26.761695');
INSERT INTO "django_migrations" VALUES(2,'batchmeta','0002_columns_and_indexes','2026-12-29 11:26:48.802069');
INSERT INTO "django_migrations" VALUES(3,'batchmeta','0003_tables','2026-12-29 11:26:49.843786');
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
INSERT INTO "shop_sale" VALUES(15,'running',1);
INSERT INTO "shop_sale" VALUES(16,'running',2);
INSERT INTO "shop_sale" VALUES(17,'running',3);
INSERT INTO "shop_sale" VALUES(18,'sent',1);
INSERT INTO "shop_sale" VALUES(19,'sent',2);
INSERT INTO "shop_sale" VALUES(20,'sent',3);
INSERT INTO "shop_sale" VALUES(21,'sent',4);
INSERT INTO "shop_sale" VALUES(22,'sent',5);
INSERT INTO "shop_sale" VALUES(23,'sent',6);
INSERT INTO "shop_sale" VALUES(24,'stopped',1);
INSERT INTO "shop_sale" VALUES(25,'uploaded',1);
INSERT INTO "shop_sale" VALUES(26,'uploaded',2);
INSERT INTO "shop_sale" VALUES(27,'uploaded',3);
INSERT INTO "shop_sale" VALUES(28,'corrected',1);
INSERT INTO "shop_sale" VALUES(29,'corrected',2);
INSERT INTO "shop_sale" VALUES(30,'corrected',3);
INSERT INTO "shop_sale" VALUES(31,'rated',1);
INSERT INTO "shop_sale" VALUES(32,'rated',2);
INSERT INTO "shop_sale" VALUES(33,'child',1);
INSERT INTO "shop_sale" VALUES(34,'child',2);
INSERT INTO "shop_sale" VALUES(35,'child',3);
INSERT INTO "shop_sale" VALUES(36,'child',4);
INSERT INTO "shop_sale" VALUES(37,'child',6);
CREATE INDEX "batch_job_inst_name" ON "batch_job_instance" ("job_name", "job_instance_id");
CREATE INDEX "batch_job_execution_job_instance_id_c70baa9a" ON "batch_job_execution" ("job_instance_id");
CREATE INDEX "batch_job_exec_status" ON "batch_job_execution" ("status", "end_time");
CREATE INDEX "batch_job_exec_created" ON "batch_job_execution" ("create_time");
CREATE INDEX "batch_step_execution_job_execution_id_3a4ba9c9" ON "batch_step_execution" ("job_execution_id");
CREATE INDEX "batch_skipped_step" ON "batch_skipped_items" ("step_execution_id", "id");
CREATE UNIQUE INDEX "batch_jobs_idempotency" ON "batch_jobs" ("idempotency_key", "attempt_number") WHERE "idempotency_key" IS NOT NULL;
CREATE UNIQUE INDEX "batch_jobs_key_reject" ON "batch_jobs" ("concurrency_key") WHERE ("if_active" = 'reject' AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE UNIQUE INDEX "batch_jobs_live_instance" ON "batch_jobs" ("instance_key", "type") WHERE ("instance_key" IS NOT NULL AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE INDEX "batch_jobs_claim" ON "batch_jobs" ("queue", "priority" DESC, "queued_at", "id") WHERE ("gate" = 'OPEN' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_delayed" ON "batch_jobs" ("not_before") WHERE ("gate" = 'DELAYED' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_lease" ON "batch_jobs" ("lease_expires_at", "id") WHERE "status" IN ('RUNNING', 'CANCEL_REQUESTED');
CREATE INDEX "batch_jobs_execution" ON "batch_jobs" ("execution_id") WHERE "execution_id" IS NOT NULL;
CREATE INDEX "batch_jobs_parent" ON "batch_jobs" ("parent_id", "status") WHERE "parent_id" IS NOT NULL;
CREATE INDEX "batch_jobs_status" ON "batch_jobs" ("status", "completion_time");
CREATE INDEX "batch_jobs_type" ON "batch_jobs" ("type", "status", "completion_time");
CREATE INDEX "batch_jobs_queued" ON "batch_jobs" ("queued_at");
CREATE INDEX "batch_schedules_due" ON "batch_schedules" ("next_tick");
CREATE INDEX "batch_schedules_name" ON "batch_schedules" ("name");
CREATE UNIQUE INDEX "batch_jobs_key_slot" ON "batch_jobs" ("concurrency_key", "slot") WHERE ("concurrency_key" IS NOT NULL AND "gate" IN ('OPEN', 'FAIR', 'THROTTLED') AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE INDEX "batch_jobs_key_gate" ON "batch_jobs" ("concurrency_key", "status", "gate") WHERE "concurrency_key" IS NOT NULL;
CREATE INDEX "batch_jobs_key_turns" ON "batch_jobs" ("concurrency_key", "priority" DESC, "fair_key" DESC, "queued_at", "id") WHERE ("gate" = 'BLOCKED' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_rate_turns" ON "batch_jobs" ("rate_key", "priority" DESC, "fair_key" DESC, "queued_at", "id") WHERE ("gate" = 'THROTTLED' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_fair_turns" ON "batch_jobs" ("queue", "priority" DESC, "fair_key" DESC, "queued_at", "id") WHERE ("gate" = 'FAIR' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_labels_value" ON "batch_job_labels" ("name", "value", "root_job_id");
CREATE INDEX "batch_rate_windows_due" ON "batch_rate_windows" ("due_at");
CREATE INDEX "batch_deadlines_due" ON "batch_deadlines" ("due_at");
CREATE INDEX "batch_deadlines_key" ON "batch_deadlines" ("schedule_key");
CREATE INDEX "batch_fan_outs_parent" ON "batch_job_fan_outs" ("parent_id");
CREATE INDEX "batch_fan_outs_waiter" ON "batch_job_fan_outs" ("waiter_id");
CREATE INDEX "batch_fan_outs_active" ON "batch_job_fan_outs" ("active_since");
CREATE INDEX "batch_children_order" ON "batch_job_children" ("fan_out_id", "position");
CREATE INDEX "batch_children_role" ON "batch_job_children" ("fan_out_id", "role", "position");
CREATE INDEX "batch_children_job" ON "batch_job_children" ("root_job_id");
CREATE INDEX "batch_aliases_instance" ON "batch_instance_aliases" ("instance_key");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',3);
INSERT INTO "sqlite_sequence" VALUES('batch_jobs',41);
INSERT INTO "sqlite_sequence" VALUES('batch_job_instance_seq',11);
INSERT INTO "sqlite_sequence" VALUES('batch_job_execution_seq',11);
INSERT INTO "sqlite_sequence" VALUES('batch_step_execution_seq',18);
INSERT INTO "sqlite_sequence" VALUES('shop_sale',37);
INSERT INTO "sqlite_sequence" VALUES('batch_skipped_items',7);
INSERT INTO "sqlite_sequence" VALUES('batch_instance_aliases',4);
INSERT INTO "sqlite_sequence" VALUES('batch_job_labels',1);
INSERT INTO "sqlite_sequence" VALUES('batch_job_fan_outs',1);
INSERT INTO "sqlite_sequence" VALUES('batch_job_children',6);
INSERT INTO "sqlite_sequence" VALUES('batch_job_logs',1);
COMMIT;
