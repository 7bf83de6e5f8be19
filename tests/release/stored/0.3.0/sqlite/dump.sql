PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE "batch_deadlines" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "schedule_key" varchar(32) NOT NULL, "tick" datetime NOT NULL, "root_job_id" char(32) NULL, "due_at" datetime NOT NULL, "kind" varchar(10) DEFAULT 'ENQUEUED' NOT NULL, "count" integer DEFAULT 1 NULL, "reason" varchar(500) DEFAULT '' NOT NULL, "deadline" datetime NULL, "is_missed" bool DEFAULT 0 NOT NULL, "pruned_status" varchar(20) DEFAULT '' NOT NULL, "pruned_ended_at" datetime NULL, "tenant" varchar(200) DEFAULT '' NOT NULL);
CREATE TABLE "batch_file_blocks" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "file_key" varchar(32) NOT NULL, "number" integer NOT NULL, "version" char(32) NOT NULL, "data" BLOB NOT NULL, CONSTRAINT "batch_blocks_order" UNIQUE ("file_key", "number"));
INSERT INTO "batch_file_blocks" VALUES(1,'68f74c533c8016e9145f7b052789abda',0,'5235259d76554c8fb97ae71351787886',X'5B5B312C305D2C5B322C305D2C5B332C305D2C5B342C305D2C5B352C305D2C5B362C305D5D0A');
INSERT INTO "batch_file_blocks" VALUES(2,'1eef3ddf296477082559a086c9aee113',0,'be0baba53ae140408a92c66531eb68c7',X'6E756D6265720A310A74776F0A320A330A340A350A360A');
INSERT INTO "batch_file_blocks" VALUES(3,'c3a0de055181429fdfa0a33f3156fc71',0,'b7e2f86c2de243258d02cee080f76f1c',X'6E756D6265720A310A74776F0A320A330A340A350A360A');
INSERT INTO "batch_file_blocks" VALUES(4,'722a40ce70677212d624e67a55135382',0,'50ede8eebd4548ec9d6b27ccabb92be4',X'6E756D6265720A310A74776F0A320A330A340A350A2236220A');
INSERT INTO "batch_file_blocks" VALUES(5,'5b08928f89fcc1dda82d672ef48f9958',0,'03310ac562d740ae90eb92ba2157eed7',X'5A61686C0A310A74776F0A320A330A340A350A360A');
INSERT INTO "batch_file_blocks" VALUES(6,'18691f263705b9cccdbf0fd0f8ca4b8f',0,'a60d8a0aa95d415f91995967daf4914d',X'7B227068617365223A20227772697465222C20226C696E65223A20332C20226974656D223A20227B5C226E756D6265725C223A205C2274776F5C227D222C20226572726F72223A202256616C69646174696F6E4572726F723A206E756D6265723A205C753230316374776F5C7532303164206973206E6F742061206E756D6265722E222C2022736F75726365223A202273746F726167653A2F2F62617463686D6574612D64622F62617463686D6574612D75706C6F6164732F30666366323338333730326533366361336461613363646265643538303664642F6765726D616E2E637376222C20226572726F7273223A207B226E756D626572223A205B7B22636F6465223A2022696E76616C6964222C20226D657373616765223A20225C753230316374776F5C7532303164206973206E6F742061206E756D6265722E227D5D7D2C2022726F7773223A206E756C6C7D0A');
CREATE TABLE "batch_files" ("key" varchar(32) NOT NULL PRIMARY KEY, "directory_key" varchar(32) NOT NULL, "name" text NOT NULL, "size" bigint NOT NULL, "version" char(32) NOT NULL, "modified_at" datetime NOT NULL);
INSERT INTO "batch_files" VALUES('68f74c533c8016e9145f7b052789abda','89f481cd69fd57e93dca38b6a3de6ce8','batchmeta-keys/a8290a8909864b6e9d13d740467e7696/keys.jsonl',38,'5235259d76554c8fb97ae71351787886','2027-01-02 15:33:06.287');
INSERT INTO "batch_files" VALUES('1eef3ddf296477082559a086c9aee113','6e600df9a2947337213d24a16e65ab18','batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',23,'be0baba53ae140408a92c66531eb68c7','2027-01-02 15:33:09.954');
INSERT INTO "batch_files" VALUES('f676d0dbc5f41a7518cb6f2e56529a16','6e600df9a2947337213d24a16e65ab18','batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/.last-used',0,'e8ef0a2cc1694200bd7004c6ad8f1b82','2027-01-02 15:33:12.662');
INSERT INTO "batch_files" VALUES('c3a0de055181429fdfa0a33f3156fc71','6e600df9a2947337213d24a16e65ab18','batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv',23,'b7e2f86c2de243258d02cee080f76f1c','2027-01-02 15:33:17.354');
INSERT INTO "batch_files" VALUES('722a40ce70677212d624e67a55135382','d7a8937d4182d438afceff5bcf943598','batchmeta-uploads/b9e388d97af315f8ef09434f75d0e2c5/right.csv',25,'50ede8eebd4548ec9d6b27ccabb92be4','2027-01-02 15:33:17.725');
INSERT INTO "batch_files" VALUES('5b08928f89fcc1dda82d672ef48f9958','350be70e0633b1069014b5c6e53e5142','batchmeta-uploads/0fcf2383702e36ca3daa3cdbed5806dd/german.csv',21,'03310ac562d740ae90eb92ba2157eed7','2027-01-02 15:33:20.762');
INSERT INTO "batch_files" VALUES('18691f263705b9cccdbf0fd0f8ca4b8f','8bd49bd13e00e10b483d65e9e21b90c7','batchmeta-uploads/refused-fd74cb4a18f84662b339ad80eaf56235/rows.jsonl',337,'a60d8a0aa95d415f91995967daf4914d','2027-01-02 15:33:21.134');
CREATE TABLE "batch_instance_aliases" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_name" varchar(100) NOT NULL, "content_key" varchar(32) NOT NULL, "instance_key" varchar(32) NOT NULL, CONSTRAINT "batch_aliases_content" UNIQUE ("content_key", "job_name"));
INSERT INTO "batch_instance_aliases" VALUES(1,'load','7433e030352636079df887df6d6b401e','b78e240a35aa9faf3a1b886074c56e10');
INSERT INTO "batch_instance_aliases" VALUES(2,'load','1efb9e3186ea3a0a66db152c803bf2b8','a8c5d14416c11e8a194453983d64857a');
INSERT INTO "batch_instance_aliases" VALUES(3,'load','83b6f195535799f76c8654b348ce3850','5cdbb0ad4349078c687f8068af4df691');
INSERT INTO "batch_instance_aliases" VALUES(4,'load','5159767180b9f8ef9be34e99f8b4ee74','5cdbb0ad4349078c687f8068af4df691');
CREATE TABLE "batch_job_children" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "fan_out_id" bigint NOT NULL, "position" integer NOT NULL, "root_job_id" char(32) NULL, "role" varchar(10) NOT NULL);
INSERT INTO "batch_job_children" VALUES(1,1,0,'01a2d7087b0c7666afaf39ea5e0aef26','TURN');
INSERT INTO "batch_job_children" VALUES(2,1,1,'01a2d7087b0c7666afaf39eb45996dcc','HELD');
INSERT INTO "batch_job_children" VALUES(3,2,0,'01a2d708a8e2706294234ffd009104fe','OWN');
INSERT INTO "batch_job_children" VALUES(4,2,1,'01a2d708a8e2706294234ffe2af2fdda','OWN');
INSERT INTO "batch_job_children" VALUES(5,2,2,'01a2d708a8e2706294234fff10053f67','OWN');
INSERT INTO "batch_job_children" VALUES(6,2,3,'01a2d708a8e27062942350006cbd72bc','OWN');
INSERT INTO "batch_job_children" VALUES(7,2,4,'01a2d708a8e2706294235001c19b0238','TURN');
INSERT INTO "batch_job_children" VALUES(8,2,5,'01a2d708a8e270629423500253da2943','OWN');
CREATE TABLE "batch_job_execution" ("job_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_instance_id" bigint NOT NULL REFERENCES "batch_job_instance" ("job_instance_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_job_execution" VALUES(1,3,1,'2027-01-02 15:33:04.116106','2027-01-02 15:33:04.116106','2027-01-02 15:33:04.413530','COMPLETED','COMPLETED','','2027-01-02 15:33:04.413558');
INSERT INTO "batch_job_execution" VALUES(2,3,2,'2027-01-02 15:33:05.995289','2027-01-02 15:33:05.995289','2027-01-02 15:33:06.184878','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, …  269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)
','2027-01-02 15:33:06.184947');
INSERT INTO "batch_job_execution" VALUES(3,2,3,'2027-01-02 15:33:06.250355','2027-01-02 15:33:06.250355','2027-01-02 15:33:06.385580','FAILED','FAILED','StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chu … se processor(item) if processor else item
                                                  ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 52, in copy
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)
','2027-01-02 15:33:06.385650');
INSERT INTO "batch_job_execution" VALUES(4,1,4,'2027-01-02 15:33:06.874868','2027-01-02 15:33:06.874868',NULL,'STARTED','UNKNOWN','','2027-01-02 15:33:06.897321');
INSERT INTO "batch_job_execution" VALUES(5,2,5,'2027-01-02 15:33:08.469985','2027-01-02 15:33:08.469985',NULL,'STARTED','UNKNOWN','','2027-01-02 15:33:08.540281');
INSERT INTO "batch_job_execution" VALUES(6,3,6,'2027-01-02 15:33:10.112505','2027-01-02 15:33:10.112505','2027-01-02 15:33:10.435781','COMPLETED','COMPLETED','','2027-01-02 15:33:10.435809');
INSERT INTO "batch_job_execution" VALUES(7,4,7,'2027-01-02 15:33:10.541979','2027-01-02 15:33:10.541979','2027-01-02 15:33:10.777699','STOPPED','STOPPED','JobCancelled: It stopped on request.','2027-01-02 15:33:10.777726');
INSERT INTO "batch_job_execution" VALUES(8,3,8,'2027-01-02 15:33:12.756306','2027-01-02 15:33:12.756306','2027-01-02 15:33:12.921816','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^ … n process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)
','2027-01-02 15:33:12.921844');
INSERT INTO "batch_job_execution" VALUES(9,3,9,'2027-01-02 15:33:17.477625','2027-01-02 15:33:17.477625','2027-01-02 15:33:17.690639','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^ … n process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)
','2027-01-02 15:33:17.690690');
INSERT INTO "batch_job_execution" VALUES(10,2,10,'2027-01-02 15:33:17.909532','2027-01-02 15:33:17.909532','2027-01-02 15:33:18.029194','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _c …             ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 122, in export
    run.chunks("export", reader=rows, processor=tagging(tag), writer=writer, chunk_size=2)
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)
','2027-01-02 15:33:18.029249');
INSERT INTO "batch_job_execution" VALUES(11,1,11,'2027-01-02 15:33:18.633504','2027-01-02 15:33:18.633504',NULL,'STARTED','UNKNOWN','','2027-01-02 15:33:18.651853');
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
INSERT INTO "batch_job_execution_params" VALUES(6,'file','java.lang.String','storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(6,'tag','java.lang.String','sent','Y');
INSERT INTO "batch_job_execution_params" VALUES(6,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(7,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'file','java.lang.String','in.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'tag','java.lang.String','stopped','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(8,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'file','java.lang.String','storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'tag','java.lang.String','uploaded','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(9,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'file','java.lang.String','storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'tag','java.lang.String','corrected','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'token','java.lang.String','**********','N');
INSERT INTO "batch_job_execution_params" VALUES(10,'tag','java.lang.String','exported','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'batch','java.lang.Boolean','false','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'queue','java.lang.String','new','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'tag','java.lang.String','child','Y');
CREATE TABLE "batch_job_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_execution_seq" VALUES(11);
CREATE TABLE "batch_job_fan_outs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "step_id" bigint NOT NULL, "parent_id" bigint NOT NULL, "waiter_id" bigint NOT NULL, "max_parallel" integer NULL, "active_since" datetime NULL, "of_partitions" bool DEFAULT 0 NOT NULL);
INSERT INTO "batch_job_fan_outs" VALUES(1,'halves',6,6,6,1,'2027-01-02 15:33:06.955',1);
INSERT INTO "batch_job_fan_outs" VALUES(2,'all',18,27,27,4,'2027-01-02 15:33:18.677',0);
CREATE TABLE "batch_job_instance" ("job_instance_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_name" varchar(100) NOT NULL, "job_key" varchar(32) NOT NULL, CONSTRAINT "batch_job_inst_un" UNIQUE ("job_name", "job_key"));
INSERT INTO "batch_job_instance" VALUES(1,0,'load','ea4c4a756ebee812450d4069d72b852b');
INSERT INTO "batch_job_instance" VALUES(2,0,'load','b9c3c41efbf799ed867b57e07b9859c4');
INSERT INTO "batch_job_instance" VALUES(3,0,'copy','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO "batch_job_instance" VALUES(4,0,'parted','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO "batch_job_instance" VALUES(5,0,'load','d58812c6b68916ae0cb72e8ffc76222f');
INSERT INTO "batch_job_instance" VALUES(6,0,'load','b78e240a35aa9faf3a1b886074c56e10');
INSERT INTO "batch_job_instance" VALUES(7,0,'load','5db6bd135ad1e39445ee4f9381adbbf0');
INSERT INTO "batch_job_instance" VALUES(8,0,'load','a8c5d14416c11e8a194453983d64857a');
INSERT INTO "batch_job_instance" VALUES(9,0,'load','5cdbb0ad4349078c687f8068af4df691');
INSERT INTO "batch_job_instance" VALUES(10,0,'export','7380bfbac7df3ec0eafc6467656e32fe');
INSERT INTO "batch_job_instance" VALUES(11,0,'fan_out','87863856bfafb95be4ea7c2bd5d8e509');
CREATE TABLE "batch_job_instance_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_instance_seq" VALUES(11);
CREATE TABLE "batch_job_labels" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "name" varchar(50) NOT NULL, "value" varchar(200) NOT NULL);
INSERT INTO "batch_job_labels" VALUES(1,'01a2d708a306751d8f88bb1b1e7c1d73','tenant','acme');
CREATE TABLE "batch_job_logs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "number" bigint NOT NULL, "time" datetime NOT NULL, "level" varchar(20) NOT NULL, "logger" varchar(200) NOT NULL, "message" text NOT NULL, CONSTRAINT "batch_logs_line" UNIQUE ("root_job_id", "attempt_number", "number"));
INSERT INTO "batch_job_logs" VALUES(1,'01a2d708a3217543a239e707061c0186',1,1,'2027-01-02 15:33:18.645422','WARNING','tests.release.shop.jobs','Handing out child.');
CREATE TABLE "batch_job_messages" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "name" varchar(90) NOT NULL, "number" integer NOT NULL, "value" text NOT NULL, "sent_at" datetime NOT NULL, "sent_by" varchar(150) NOT NULL, "check_at" datetime NULL, "idempotency_key" varchar(255) NULL, CONSTRAINT "batch_messages_order" UNIQUE ("root_job_id", "name", "number"));
CREATE TABLE "batch_job_waits" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "step_name" varchar(100) NOT NULL, "name" varchar(90) NOT NULL, "deadline" datetime NULL, "message_id" bigint NULL UNIQUE, "waiter_id" bigint NULL UNIQUE, "check_at" datetime NULL);
CREATE TABLE "batch_jobs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" char(32) NOT NULL UNIQUE, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "type" varchar(100) NOT NULL, "payload" text NOT NULL CHECK ((JSON_VALID("payload") OR "payload" IS NULL)), "secrets" text NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "queue" varchar(100) NOT NULL, "priority" integer NOT NULL, "status" varchar(20) NOT NULL, "gate" varchar(10) NOT NULL, "queued_at" datetime DEFAULT (STRFTIME('%Y-%m-%d %H:%M:%f', 'NOW')) NOT NULL, "not_before" datetime NULL, "execution_time" datetime NULL, "completion_time" datetime NULL, "worker_id" varchar(100) NULL, "fencing_token" bigint NOT NULL, "lease_expires_at" datetime NULL, "failures" integer NOT NULL, "recoveries" integer NOT NULL, "idempotency_key" varchar(255) NULL, "concurrency_key" varchar(255) NULL, "if_active" varchar(10) NOT NULL, "scheduled_for" datetime NULL, "run_id" bigint NULL, "instance_key" varchar(32) NULL, "parent_id" bigint NULL, "partition" varchar(100) NOT NULL, "result" text NULL CHECK ((JSON_VALID("result") OR "result" IS NULL)), "progress" text NULL CHECK ((JSON_VALID("progress") OR "progress" IS NULL)), "error_type" varchar(255) NOT NULL, "error" text NOT NULL, "execution_id" bigint NULL, "labels" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "defaulted" text NULL CHECK ((JSON_VALID("defaulted") OR "defaulted" IS NULL)), "concurrency" integer DEFAULT 1 NOT NULL, "slot" integer DEFAULT 0 NOT NULL, "rate_key" varchar(255) NULL, "rate_limit" integer NULL, "rate_period" real NULL, "fair_key" varchar(255) DEFAULT '' NOT NULL, "accepts_changes" bool DEFAULT 0 NOT NULL, "tenant" varchar(200) DEFAULT '' NOT NULL, "schedule" varchar(150) DEFAULT '' NOT NULL, "confirm_options" text NULL CHECK ((JSON_VALID("confirm_options") OR "confirm_options" IS NULL)), "follows" text NULL CHECK ((JSON_VALID("follows") OR "follows" IS NULL)), "debounce_key" varchar(255) NULL, "debounced_at" datetime NULL, "debounce_until" datetime NULL, "on_finish" text NULL CHECK ((JSON_VALID("on_finish") OR "on_finish" IS NULL)), "caused_by" char(32) NULL, "placed_by" bigint NULL, CONSTRAINT "batch_jobs_lineage" UNIQUE ("root_job_id", "attempt_number"));
INSERT INTO "batch_jobs" VALUES(1,'01a2d7086fb87410b4b047ea50e6a9c7','01a2d7086fb87410b4b047ea50e6a9c7',1,'load','{"tag": "completed", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'COMPLETED','OPEN','2027-01-02 15:33:04.066',NULL,'2027-01-02 15:33:04.088','2027-01-02 15:33:04.417000','host:9dc6fcec0b18',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea4c4a756ebee812450d4069d72b852b',NULL,'',NULL,'{"done": 7, "total": 7, "message": "load"}','','',1,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(2,'01a2d708771c725d9d5606f09f11395e','01a2d708771c725d9d5606f09f11395e',1,'load','{"tag": "failed", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2027-01-02 15:33:05.965',NULL,'2027-01-02 15:33:05.976','2027-01-02 15:33:06.190000','host:ba7db3109849',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'b9c3c41efbf799ed867b57e07b9859c4',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  File "batchmeta/engine/chunks/loop.py", line 176, in _short_chunk
    self._state.despite_contention(
  File "batchmeta/engine/step.py", line 257, in despite_contention
    return attempt()
           ^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 212, in _commit
    return self._state.commit(partial(self._write_chunk, chunk))
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 183, in commit
    advance = self._watched(work)
              ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 216, in _watched
    return work()
           ^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 225, in _write_chunk
    counters += self._write_piece(processor, in_savepoint=index > 0)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 248, in _write_piece
    counters = self._process_in_savepoint(processor) if in_savepoint else processor.process()
                                                                          ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of in.csv)
',2,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(3,'01a2d708782c74228d88e404f3b1984d','01a2d708782c74228d88e404f3b1984d',1,'copy','{}','{}','default',0,'FAILED','OPEN','2027-01-02 15:33:06.221',NULL,'2027-01-02 15:33:06.227','2027-01-02 15:33:06.386000','host:e22f042ffaf6',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{"done": 4, "total": 6, "message": "copy"}','builtins.OSError','StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  File "batchmeta/engine/chunks/loop.py", line 176, in _short_chunk
    self._state.despite_contention(
  File "batchmeta/engine/step.py", line 257, in despite_contention
    return attempt()
           ^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 212, in _commit
    return self._state.commit(partial(self._write_chunk, chunk))
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 183, in commit
    advance = self._watched(work)
              ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 216, in _watched
    return work()
           ^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 225, in _write_chunk
    counters += self._write_piece(processor, in_savepoint=index > 0)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 248, in _write_piece
    counters = self._process_in_savepoint(processor) if in_savepoint else processor.process()
                                                                          ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/write_back.py", line 27, in <lambda>
    return lambda item: None if item is Gone else processor(item) if processor else item
                                                  ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 52, in copy
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''copy'' failed: OSError: The disk is full. (at record 5)
',3,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(4,'01a2d70878f7759abf13c7fbaa27b860','01a2d70878f7759abf13c7fbaa27b860',1,'sell','{"tag": "done", "number": 1}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:33:06.433',NULL,'2027-01-02 15:33:06.728','2027-01-02 15:33:06.751','host:f74cee25a1b9',1,NULL,0,0,'sold',NULL,'wait',NULL,NULL,NULL,NULL,'','{"sold": 1}',NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(5,'01a2d708790975309f471a71c1ff9630','01a2d708790975309f471a71c1ff9630',1,'sell','{"tag": "retried", "number": 5}','{}','default',0,'FAILED','OPEN','2027-01-02 15:33:06.443',NULL,'2027-01-02 15:33:06.783','2027-01-02 15:33:06.796000','host:f74cee25a1b9',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'builtins.OSError','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 71, in perform
    outcome = replace(super().perform(), progress=self.controls.progress)
                      ^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 40, in perform
    self._within_timeout(lambda: function(*contexts, **values)), contexts
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/base.py", line 195, in _within_timeout
    return work()
           ^^^^^^
  File "batchmeta/worker/runners/plain.py", line 40, in <lambda>
    self._within_timeout(lambda: function(*contexts, **values)), contexts
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 70, in sell
    Sale.objects.create(**tagging(tag)({"number": number}))
                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(6,'01a2d708791672519c46d2c72e66e6ac','01a2d708791672519c46d2c72e66e6ac',1,'parted','{}','{}','slow',0,'WAITING','OPEN','2027-01-02 15:33:06.459',NULL,'2027-01-02 15:33:06.839',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{"done": 0, "total": 2, "message": "halves"}','','',4,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(7,'01a2d708792a7094abc58a656364f3a3','01a2d708792a7094abc58a656364f3a3',1,'sell','{"tag": "cancelled", "number": 0}','{}','default',0,'CANCELLED','OPEN','2027-01-02 15:33:06.477',NULL,NULL,'2027-01-02 15:33:06.525000',NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.JobCancelled','JobCancelled: It was cancelled while waiting.',NULL,'{}','["number"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(8,'01a2d7087963765198f336b4bf5704ee','01a2d7087963765198f336b4bf5704ee',1,'sell','{"tag": "delayed", "number": 0}','{}','default',0,'QUEUED','DELAYED','2027-01-02 15:33:06.533','2027-01-02 15:34:06.532000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','["number"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(9,'01a2d708796c7706ba812c2a41249a57','01a2d708796c7706ba812c2a41249a57',1,'sell','{"tag": "keyed", "number": 1}','{}','slow',-1,'COMPLETED','OPEN','2027-01-02 15:33:06.541','2027-01-02 15:33:06.540000','2027-01-02 15:33:06.839','2027-01-02 15:33:06.980','host:f74cee25a1b9',1,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'','{"sold": 1}',NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(10,'01a2d70879747221a69375a9da3563c7','01a2d70879747221a69375a9da3563c7',1,'sell','{"tag": "keyed", "number": 2}','{}','slow',-1,'QUEUED','OPEN','2027-01-02 15:33:06.550','2027-01-02 15:33:06.549000',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(11,'01a2d7087a6e72f7af96bcb1f514e95d','01a2d708790975309f471a71c1ff9630',2,'sell','{"tag": "retried", "number": 5}','{}','default',0,'RETRY_PENDING','DELAYED','2027-01-02 15:33:06.800','2027-01-02 15:34:21.542595',NULL,NULL,NULL,1,NULL,1,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(12,'01a2d7087b0c7666afaf39ea5e0aef26','01a2d7087b0c7666afaf39ea5e0aef26',1,'half','{"start": 1}','{}','slow',0,'QUEUED','OPEN','2027-01-02 15:33:06.958','2027-01-02 15:33:06.964000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:0',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(13,'01a2d7087b0c7666afaf39eb45996dcc','01a2d7087b0c7666afaf39eb45996dcc',1,'half','{"start": 4}','{}','slow',0,'QUEUED','HELD','2027-01-02 15:33:06.958',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:1',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(14,'01a2d708808374d399537e49da30c80d','01a2d708808374d399537e49da30c80d',1,'load','{"tag": "queued", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'QUEUED','OPEN','2027-01-02 15:33:08.382',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'912a226b00c9f958e02b0c1cce366b22',NULL,'',NULL,NULL,'','',NULL,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(15,'01a2d70880d87367b2948c674dc61c8f','01a2d70880d87367b2948c674dc61c8f',1,'load','{"tag": "running", "file": "in.jsonl", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'RUNNING','OPEN','2027-01-02 15:33:08.442',NULL,'2027-01-02 15:33:08.456',NULL,'host:efc31bcd342a',1,'2027-01-02 16:33:08.456000',0,0,NULL,NULL,'wait',NULL,NULL,'d58812c6b68916ae0cb72e8ffc76222f',NULL,'',NULL,NULL,'','',5,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(16,'01a2d7088719766d8992bc61adac3fd7','01a2d7088719766d8992bc61adac3fd7',1,'load','{"tag": "sent", "file": "storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'COMPLETED','OPEN','2027-01-02 15:33:10.067',NULL,'2027-01-02 15:33:10.077','2027-01-02 15:33:10.439000','host:043bb0928c05',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'b78e240a35aa9faf3a1b886074c56e10',NULL,'',NULL,'{"done": 7, "total": 7, "message": "load"}','','',6,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(17,'01a2d70888d2768e8e6c55347d2aee41','01a2d70888d2768e8e6c55347d2aee41',1,'load','{"tag": "stopped", "file": "in.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'CANCELLED','OPEN','2027-01-02 15:33:10.495',NULL,'2027-01-02 15:33:10.513','2027-01-02 15:33:10.778000','host:c2591a67c9eb',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5db6bd135ad1e39445ee4f9381adbbf0',NULL,'',NULL,'{"done": 2, "total": 4, "message": "load"}','batchmeta.exceptions.JobCancelled','JobCancelled: It stopped on request.',7,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(18,'01a2d708919a71a0a3f6ace70597f6a5','01a2d708919a71a0a3f6ace70597f6a5',1,'load','{"tag": "uploaded", "file": "storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2027-01-02 15:33:12.742',NULL,'2027-01-02 15:33:12.747','2027-01-02 15:33:12.928000','host:b7578489520a',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'a8c5d14416c11e8a194453983d64857a',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  File "batchmeta/engine/chunks/loop.py", line 176, in _short_chunk
    self._state.despite_contention(
  File "batchmeta/engine/step.py", line 257, in despite_contention
    return attempt()
           ^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 212, in _commit
    return self._state.commit(partial(self._write_chunk, chunk))
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 183, in commit
    advance = self._watched(work)
              ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 216, in _watched
    return work()
           ^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 225, in _write_chunk
    counters += self._write_piece(processor, in_savepoint=index > 0)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 248, in _write_piece
    counters = self._process_in_savepoint(processor) if in_savepoint else processor.process()
                                                                          ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)
',8,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(19,'01a2d7089287707da153f79f942c340d','01a2d7089287707da153f79f942c340d',1,'note','{"tag": "postponed", "number": 5}','{}','later',0,'INTERRUPTED','OPEN','2027-01-02 15:33:12.968',NULL,'2027-01-02 15:33:13.324','2027-01-02 15:33:13.358000','host:53f10c509122',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 40, in perform
    self._within_timeout(lambda: function(*contexts, **values)), contexts
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/base.py", line 195, in _within_timeout
    return work()
           ^^^^^^
  File "batchmeta/worker/runners/plain.py", line 40, in <lambda>
    self._within_timeout(lambda: function(*contexts, **values)), contexts
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 78, in note
    raise RetryLater(60)
batchmeta.exceptions.RetryLater: Postponed for 60 s.
',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(20,'01a2d7089414722bb8930f91313e9f6e','01a2d7089287707da153f79f942c340d',2,'note','{"tag": "postponed", "number": 5}','{}','later',0,'RETRY_PENDING','DELAYED','2027-01-02 15:33:12.967999','2027-01-02 15:34:13.364000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(21,'01a2d7089aaf7153b1c5a8bf9e0c23aa','01a2d7089aaf7153b1c5a8bf9e0c23aa',1,'sell','{"tag": "unwanted", "number": 5}','{}','later',0,'CANCEL_REQUESTED','OPEN','2027-01-02 15:33:15.059',NULL,'2027-01-02 15:33:15.234',NULL,'host:15054bd9c9e1',1,'2027-01-02 16:33:15.234000',0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(22,'01a2d708a306751d8f88bb1b1e7c1d73','01a2d708a306751d8f88bb1b1e7c1d73',1,'note','{"tag": "labelled", "number": 0}','{}','new',0,'QUEUED','DELAYED','2027-01-02 15:33:17.197','2027-01-02 15:34:17.193000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{"tenant": "acme"}','["number"]',1,0,NULL,NULL,NULL,'',0,'acme','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(23,'01a2d708a31477ab81869cbbf594d3d6','01a2d708a31477ab81869cbbf594d3d6',1,'note','{"tag": "rated", "number": 1}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:17.211','2027-01-02 15:33:17.204000','2027-01-02 15:33:18.330','2027-01-02 15:33:18.521','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(24,'01a2d708a31477ab81869cbcc089863b','01a2d708a31477ab81869cbcc089863b',1,'note','{"tag": "rated", "number": 2}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:17.211','2027-01-02 15:33:17.204000','2027-01-02 15:33:18.539','2027-01-02 15:33:18.589','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(25,'01a2d708a31477ab81869cbd799e1de2','01a2d708a31477ab81869cbd799e1de2',1,'note','{"tag": "rated", "number": 3}','{}','new',0,'QUEUED','THROTTLED','2027-01-02 15:33:17.211','2027-01-02 15:33:17.204000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(26,'01a2d708a31477ab81869cbe5e7d9d55','01a2d708a31477ab81869cbe5e7d9d55',1,'note','{"tag": "rated", "number": 4}','{}','new',0,'QUEUED','THROTTLED','2027-01-02 15:33:17.211','2027-01-02 15:33:17.204000',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,'note',2,3600.0,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(27,'01a2d708a3217543a239e707061c0186','01a2d708a3217543a239e707061c0186',1,'fan_out','{"tag": "child", "queue": "new", "batch": false}','{}','new',0,'WAITING','OPEN','2027-01-02 15:33:17.229',NULL,'2027-01-02 15:33:18.615',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'87863856bfafb95be4ea7c2bd5d8e509',NULL,'',NULL,NULL,'','',11,'{}','["batch"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(28,'01a2d708a33c7615a04ab46afe9615a4','01a2d708a33c7615a04ab46afe9615a4',1,'note','{"tag": "limited", "number": 1}','{}','slow',0,'QUEUED','FAIR','2027-01-02 15:33:17.246','2027-01-02 15:33:17.244000',NULL,NULL,NULL,0,NULL,0,0,NULL,'two','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',2,0,NULL,NULL,NULL,'acme',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(29,'01a2d708a345768a8217da6ff58f9b9a','01a2d708a345768a8217da6ff58f9b9a',1,'note','{"tag": "limited", "number": 2}','{}','slow',0,'QUEUED','FAIR','2027-01-02 15:33:17.255','2027-01-02 15:33:17.254000',NULL,NULL,NULL,0,NULL,0,0,NULL,'two','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',2,1,NULL,NULL,NULL,'acme',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(30,'01a2d708a352733988f5c80a9e008c1c','01a2d708a352733988f5c80a9e008c1c',1,'note','{"tag": "limited", "number": 3}','{}','slow',0,'QUEUED','BLOCKED','2027-01-02 15:33:17.269','2027-01-02 15:33:17.266000',NULL,NULL,NULL,0,NULL,0,0,NULL,'two','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{}','[]',2,0,NULL,NULL,NULL,'acme',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(31,'01a2d708a3d87554acac0a0f8cae5e91','01a2d708a3d87554acac0a0f8cae5e91',1,'load','{"tag": "corrected", "file": "storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'FAILED','OPEN','2027-01-02 15:33:17.443',NULL,'2027-01-02 15:33:17.454','2027-01-02 15:33:17.695000','host:b2e2bb981d2d',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5cdbb0ad4349078c687f8068af4df691',NULL,'',NULL,'{"done": 4, "total": 5, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  File "batchmeta/engine/chunks/loop.py", line 176, in _short_chunk
    self._state.despite_contention(
  File "batchmeta/engine/step.py", line 257, in despite_contention
    return attempt()
           ^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 212, in _commit
    return self._state.commit(partial(self._write_chunk, chunk))
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 183, in commit
    advance = self._watched(work)
              ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 216, in _watched
    return work()
           ^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 225, in _write_chunk
    counters += self._write_piece(processor, in_savepoint=index > 0)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 248, in _write_piece
    counters = self._process_in_savepoint(processor) if in_savepoint else processor.process()
                                                                          ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 39, in load
    run.chunks(
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)
',9,'{}','["day", "token"]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(32,'01a2d708a58d77a6939060c07769580f','01a2d708a3d87554acac0a0f8cae5e91',2,'load','{"tag": "corrected", "file": "storage://batchmeta-db/batchmeta-uploads/b9e388d97af315f8ef09434f75d0e2c5/right.csv", "day": "2026-01-31", "token": "**********"}','{"token": "s3cret"}','default',0,'RETRY_PENDING','OPEN','2027-01-02 15:33:17.839','2027-01-02 15:33:17.838000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5cdbb0ad4349078c687f8068af4df691',NULL,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(33,'01a2d708a5a87067934eecfd22b86928','01a2d708a5a87067934eecfd22b86928',1,'export','{"tag": "exported"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:33:17.866',NULL,'2027-01-02 15:33:17.882','2027-01-02 15:33:18.030000','host:0623738183f7',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'7380bfbac7df3ec0eafc6467656e32fe',NULL,'',NULL,'{"done": 4, "total": 6, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  File "batchmeta/engine/chunks/loop.py", line 176, in _short_chunk
    self._state.despite_contention(
  File "batchmeta/engine/step.py", line 257, in despite_contention
    return attempt()
           ^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 212, in _commit
    return self._state.commit(partial(self._write_chunk, chunk))
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 183, in commit
    advance = self._watched(work)
              ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/step.py", line 216, in _watched
    return work()
           ^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 225, in _write_chunk
    counters += self._write_piece(processor, in_savepoint=index > 0)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 248, in _write_piece
    counters = self._process_in_savepoint(processor) if in_savepoint else processor.process()
                                                                          ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/batch.py", line 44, in perform
    raise self._reported.error or Stopped
  File "batchmeta/engine/execute.py", line 85, in _call
    result = storable_result(definition.function(run, **session.values))
                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 122, in export
    run.chunks("export", reader=rows, processor=tagging(tag), writer=writer, chunk_size=2)
  File "batchmeta/engine/run.py", line 159, in chunks
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 86, in run
    return self._run_step(rules, body)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/flow.py", line 155, in _run_step
    self._execute(state, body)
  File "batchmeta/engine/flow.py", line 223, in _execute
    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full. (at record 5)
',10,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(34,'01a2d708a8e2706294234ffd009104fe','01a2d708a8e2706294234ffd009104fe',1,'note','{"tag": "child", "number": 1}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:18.701','2027-01-02 15:33:18.776000','2027-01-02 15:33:18.818','2027-01-02 15:33:18.861','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(35,'01a2d708a8e2706294234ffe2af2fdda','01a2d708a8e2706294234ffe2af2fdda',1,'note','{"tag": "child", "number": 2}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:18.701','2027-01-02 15:33:18.776000','2027-01-02 15:33:18.927','2027-01-02 15:33:18.961','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(36,'01a2d708a8e2706294234fff10053f67','01a2d708a8e2706294234fff10053f67',1,'note','{"tag": "child", "number": 3}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:18.701','2027-01-02 15:33:18.776000','2027-01-02 15:33:19.010','2027-01-02 15:33:19.045','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(37,'01a2d708a8e27062942350006cbd72bc','01a2d708a8e27062942350006cbd72bc',1,'note','{"tag": "child", "number": 4}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:18.701','2027-01-02 15:33:18.776000','2027-01-02 15:33:19.074','2027-01-02 15:33:19.085','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(38,'01a2d708a8e2706294235001c19b0238','01a2d708a8e2706294235001c19b0238',1,'note','{"tag": "child", "number": 5}','{}','new',0,'INTERRUPTED','OPEN','2027-01-02 15:33:18.701','2027-01-02 15:33:18.901000','2027-01-02 15:33:19.101','2027-01-02 15:33:19.106000','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.

Traceback (most recent call last):
  File "batchmeta/worker/runners/base.py", line 105, in _run
    outcome = self.perform()
              ^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/plain.py", line 40, in perform
    self._within_timeout(lambda: function(*contexts, **values)), contexts
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/worker/runners/base.py", line 195, in _within_timeout
    return work()
           ^^^^^^
  File "batchmeta/worker/runners/plain.py", line 40, in <lambda>
    self._within_timeout(lambda: function(*contexts, **values)), contexts
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 78, in note
    raise RetryLater(60)
batchmeta.exceptions.RetryLater: Postponed for 60 s.
',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(39,'01a2d708a8e270629423500253da2943','01a2d708a8e270629423500253da2943',1,'note','{"tag": "child", "number": 6}','{}','new',0,'COMPLETED','OPEN','2027-01-02 15:33:18.701','2027-01-02 15:33:18.990000','2027-01-02 15:33:19.101','2027-01-02 15:33:19.115','host:267a98a0821c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(40,'01a2d708aa83738da7aee6667dc2c9ef','01a2d708a8e2706294235001c19b0238',2,'note','{"tag": "child", "number": 5}','{}','new',0,'RETRY_PENDING','DELAYED','2027-01-02 15:33:18.700999','2027-01-02 15:34:19.107000',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,27,'',NULL,NULL,'','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "batch_jobs" VALUES(41,'01a2d708b1117288868c83f4bda0f903','01a2d708b1117288868c83f4bda0f903',1,'preview:load_table','{"tag": "previewed", "table": {"file": "storage://batchmeta-db/batchmeta-uploads/0fcf2383702e36ca3daa3cdbed5806dd/german.csv", "columns": {"Zahl": "number"}}}','{}','previews',0,'COMPLETED','OPEN','2027-01-02 15:33:20.787',NULL,'2027-01-02 15:33:21.045','2027-01-02 15:33:21.149000','host:91b05e8d3c6f',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'','{"load": {"read": 7, "written": 6, "created": 6, "updated": 0, "unchanged": 0, "filtered": 0, "skipped": 1, "changes": [{"line": 2, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 1]}}, {"line": 4, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 2]}}, {"line": 5, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 3]}}, {"line": 6, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 4]}}, {"line": 7, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 5]}}, {"line": 8, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 6]}}], "errors": [{"line": 3, "error": "ValidationError: number: \u201ctwo\u201d is not a number.", "errors": {"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}, "item": "number: two"}], "errors_by_field": {"number": 1}, "failure": null, "ways": {"shop.Sale": null}, "read_only": [], "notices": [], "field_names": [], "left_out": null, "refused_file": "storage://batchmeta-db/batchmeta-uploads/refused-fd74cb4a18f84662b339ad80eaf56235/rows.jsonl"}}','{"done": 7, "total": 7, "message": "load"}','','',NULL,'{}','[]',1,0,NULL,NULL,NULL,'',0,'','','{"concurrency_key": null, "concurrency": null, "if_active": "wait", "rate": null, "fair_key": null, "on_finish": null, "webhook": null}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE "batch_journal" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "step_execution_id" bigint NOT NULL, "entry" text NOT NULL);
CREATE TABLE "batch_queues" ("name" varchar(100) NOT NULL PRIMARY KEY, "paused_at" datetime NULL, "paused_by" varchar(150) DEFAULT '' NOT NULL);
INSERT INTO "batch_queues" VALUES('slow','2027-01-02 15:33:06.910000','');
CREATE TABLE "batch_rate_windows" ("key" varchar(255) NOT NULL PRIMARY KEY, "admitted" text NOT NULL CHECK ((JSON_VALID("admitted") OR "admitted" IS NULL)), "started" text NOT NULL CHECK ((JSON_VALID("started") OR "started" IS NULL)), "last_turns" text NOT NULL CHECK ((JSON_VALID("last_turns") OR "last_turns" IS NULL)), "due_at" datetime NULL);
INSERT INTO "batch_rate_windows" VALUES('note','{}','[[1798907598.6518104, 2]]','[[0, ""]]','2027-01-02 16:33:18.651810');
CREATE TABLE "batch_schedules" ("key" varchar(32) NOT NULL PRIMARY KEY, "type" varchar(100) NOT NULL, "next_tick" datetime NOT NULL, "last_tick" datetime NULL, "last_job_id" char(32) NULL, "name" varchar(150) DEFAULT '' NOT NULL, "in_code" bool DEFAULT 1 NOT NULL, "expression" varchar(1000) DEFAULT '' NOT NULL, "zone" varchar(100) DEFAULT '' NOT NULL, "params" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("params") OR "params" IS NULL)), "secrets" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "labels" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "expect_within" bigint NULL, "paused_at" datetime NULL, "refusal" varchar(500) DEFAULT '' NOT NULL, "missed_tick" datetime NULL, "unserved_from" datetime NULL, "abandoned" bool DEFAULT 0 NOT NULL, "tenant" varchar(200) DEFAULT '' NOT NULL);
INSERT INTO "batch_schedules" VALUES('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL,'code:sell',1,'0 0 29 2 *','America/Chicago','{}','{}','{}',NULL,NULL,'',NULL,NULL,0,'');
INSERT INTO "batch_schedules" VALUES('454b0cb798348ac90812cdfaeb6004eb','note','2028-02-29 00:00:00',NULL,NULL,'live',0,'0 0 29 2 *','UTC','{"tag": "live"}','{}','{}',3600000000,NULL,'',NULL,NULL,0,'');
INSERT INTO "batch_schedules" VALUES('ff539c9c679fc82002f7832374456b57','note','9000-01-01 00:00:00',NULL,NULL,'paused',0,'0 0 29 2 *','UTC','{"tag": "paused"}','{}','{}',3600000000,'2027-01-02 15:33:17.332000','',NULL,NULL,0,'');
CREATE TABLE "batch_skipped_items" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "phase" varchar(10) NOT NULL, "source" text NOT NULL, "line" bigint NOT NULL, "item" text NOT NULL, "error" text NOT NULL, "step_execution_id" bigint NOT NULL, "errors" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("errors") OR "errors" IS NULL)), "rows" text NULL);
INSERT INTO "batch_skipped_items" VALUES(1,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',2,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(2,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',4,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(3,'write','in.jsonl',2,'{"number": "two"}','ValidationError: number: “two” is not a number.',8,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(4,'write','storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',10,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(5,'write','in.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',12,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(6,'write','storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',14,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
INSERT INTO "batch_skipped_items" VALUES(7,'write','storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv',3,'{"number": "two"}','ValidationError: number: “two” is not a number.',16,'{"number": [{"code": "invalid", "message": "\u201ctwo\u201d is not a number."}]}',NULL);
CREATE TABLE "batch_step_execution" ("step_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NOT NULL, "step_name" varchar(100) NOT NULL, "job_execution_id" bigint NOT NULL REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "commit_count" bigint NULL, "read_count" bigint NULL, "filter_count" bigint NULL, "write_count" bigint NULL, "read_skip_count" bigint NULL, "write_skip_count" bigint NULL, "process_skip_count" bigint NULL, "rollback_count" bigint NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_step_execution" VALUES(1,1,'prepare',1,'2027-01-02 15:33:04.165213','2027-01-02 15:33:04.165213','2027-01-02 15:33:04.188388','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:04.188560');
INSERT INTO "batch_step_execution" VALUES(2,5,'load',1,'2027-01-02 15:33:04.221952','2027-01-02 15:33:04.221952','2027-01-02 15:33:04.392451','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2027-01-02 15:33:04.392608');
INSERT INTO "batch_step_execution" VALUES(3,1,'prepare',2,'2027-01-02 15:33:06.046735','2027-01-02 15:33:06.046735','2027-01-02 15:33:06.060323','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:06.060497');
INSERT INTO "batch_step_execution" VALUES(4,3,'load',2,'2027-01-02 15:33:06.085934','2027-01-02 15:33:06.085934','2027-01-02 15:33:06.165439','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of in.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk …                          ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of in.csv
','2027-01-02 15:33:06.165743');
INSERT INTO "batch_step_execution" VALUES(5,3,'copy',3,'2027-01-02 15:33:06.267851','2027-01-02 15:33:06.267851','2027-01-02 15:33:06.369914','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  Fil … ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/write_back.py", line 27, in <lambda>
    return lambda item: None if item is Gone else processor(item) if processor else item
                                                  ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5
','2027-01-02 15:33:06.370338');
INSERT INTO "batch_step_execution" VALUES(6,1,'halves',4,'2027-01-02 15:33:06.897796','2027-01-02 15:33:06.897796',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2027-01-02 15:33:06.933333');
INSERT INTO "batch_step_execution" VALUES(7,1,'prepare',5,'2027-01-02 15:33:08.514492','2027-01-02 15:33:08.514492','2027-01-02 15:33:08.528240','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:08.528407');
INSERT INTO "batch_step_execution" VALUES(8,2,'load',5,'2027-01-02 15:33:08.540661','2027-01-02 15:33:08.540661',NULL,'STARTED',2,4,0,3,0,1,0,0,'EXECUTING','','2027-01-02 15:33:08.578990');
INSERT INTO "batch_step_execution" VALUES(9,1,'prepare',6,'2027-01-02 15:33:10.160749','2027-01-02 15:33:10.160749','2027-01-02 15:33:10.184402','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:10.184562');
INSERT INTO "batch_step_execution" VALUES(10,5,'load',6,'2027-01-02 15:33:10.205916','2027-01-02 15:33:10.205916','2027-01-02 15:33:10.393343','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2027-01-02 15:33:10.393525');
INSERT INTO "batch_step_execution" VALUES(11,1,'prepare',7,'2027-01-02 15:33:10.567185','2027-01-02 15:33:10.567185','2027-01-02 15:33:10.592899','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:10.593235');
INSERT INTO "batch_step_execution" VALUES(12,2,'load',7,'2027-01-02 15:33:10.618468','2027-01-02 15:33:10.618468','2027-01-02 15:33:10.754160','STOPPED',1,2,0,1,0,1,0,0,'STOPPED','','2027-01-02 15:33:10.754376');
INSERT INTO "batch_step_execution" VALUES(13,1,'prepare',8,'2027-01-02 15:33:12.773290','2027-01-02 15:33:12.773290','2027-01-02 15:33:12.777643','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:12.777836');
INSERT INTO "batch_step_execution" VALUES(14,3,'load',8,'2027-01-02 15:33:12.784139','2027-01-02 15:33:12.784139','2027-01-02 15:33:12.889834','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File " … ", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv
','2027-01-02 15:33:12.890279');
INSERT INTO "batch_step_execution" VALUES(15,1,'prepare',9,'2027-01-02 15:33:17.532198','2027-01-02 15:33:17.532198','2027-01-02 15:33:17.547375','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2027-01-02 15:33:17.547581');
INSERT INTO "batch_step_execution" VALUES(16,3,'load',9,'2027-01-02 15:33:17.556706','2027-01-02 15:33:17.556706','2027-01-02 15:33:17.665199','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File " … ", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at line 7 of storage://batchmeta-db/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/wrong.csv
','2027-01-02 15:33:17.665616');
INSERT INTO "batch_step_execution" VALUES(17,3,'export',10,'2027-01-02 15:33:17.934726','2027-01-02 15:33:17.934726','2027-01-02 15:33:18.006259','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 208, in _execute
    state.perform(body)
  File "batchmeta/engine/step.py", line 224, in perform
    body(self)
  File "batchmeta/engine/run.py", line 159, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 122, in run
    self._chunks()
  File "batchmeta/engine/chunks/loop.py", line 136, in _chunks
    while self._chunk():
          ^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/loop.py", line 170, in _chunk
    self._short_chunk()
  Fil …                                  ^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 104, in process
    elif rejected := self._try(places, work, nullcontext):
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/processor.py", line 154, in _try
    work(group)
  File "batchmeta/engine/chunks/processor.py", line 232, in _process_and_write
    self._process(
  File "batchmeta/engine/chunks/processor.py", line 278, in _process
    self._retry_or_skip("process", error, place)
  File "batchmeta/engine/chunks/processor.py", line 222, in _retry_or_skip
    self._skip(phase, error, place)
  File "batchmeta/engine/chunks/processor.py", line 225, in _skip
    self.piece.skipped[place] = self.fault_policy.skip(phase, error, self.piece.record(place))
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks/fault_policy.py", line 88, in skip
    self.require_skippable(error, [record])
  File "batchmeta/engine/chunks/fault_policy.py", line 84, in require_skippable
    fail(error, records)
  File "batchmeta/engine/chunks/fault_policy.py", line 158, in fail
    raise _located(error, records)
  File "batchmeta/engine/chunks/processor.py", line 269, in _process
    outputs[place] = processor(item)
                     ^^^^^^^^^^^^^^^
  File "tests/release/shop/jobs.py", line 29, in process
    raise OSError("The disk is full.")
OSError: The disk is full.
at record 5
','2027-01-02 15:33:18.006519');
INSERT INTO "batch_step_execution" VALUES(18,1,'all',11,'2027-01-02 15:33:18.652404','2027-01-02 15:33:18.652404',NULL,'STARTED',1,0,0,0,0,0,0,0,'EXECUTING','','2027-01-02 15:33:18.712455');
CREATE TABLE "batch_step_execution_context" ("step_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_step_execution" ("step_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_step_execution_context" VALUES(1,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(2,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[23,8,693068974]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":1.0,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":2,"length":90,"checksum":["java.lang.Long",2230787696],"path":"completed.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.outputs":["java.util.ArrayList",[["java.util.HashMap",{"file":"shop/completed.out","size":90,"checksum":["java.lang.Long",2230787696]}]]],"batchmeta.row_counts":"step 2: 6 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(3,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(4,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.7391304347826086,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":4,"length":42,"checksum":["java.lang.Long",3510507930],"path":"failed.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 4: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(5,'{"batchmeta.spelling":["java.util.ArrayList",["step copy"]],"batchmeta.position":["java.util.HashMap",{"order":"number,id","count":4,"list":"batchmeta-keys/a8290a8909864b6e9d13d740467e7696/keys.jsonl","length":6,"passed":4}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a queryset","table":"shop_sale","database":"default","ordering":"number, id"}],"batchmeta.progress":0.6666666666666666,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.row_counts":"step 5: 4 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(6,'{"batchmeta.spelling":["java.util.ArrayList",["step halves"]],"batchmeta.split":["java.util.ArrayList",[["java.util.HashMap",{"name":"halves:0","body":"half","payload":["java.util.HashMap",{"start":1}]}],["java.util.HashMap",{"name":"halves:1","body":"half","payload":["java.util.HashMap",{"start":4}]}]]],"batchmeta.defaulted":["java.util.ArrayList",[["java.util.ArrayList",[]],["java.util.ArrayList",[]]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(7,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(8,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[66,4,522261873]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a JSON Lines file"}],"batchmeta.progress":0.5789473684210527,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":8,"length":45,"checksum":["java.lang.Long",4026055382],"path":"running.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 8: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(9,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(10,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[23,8,693068974]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":1.0,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":10,"length":60,"checksum":["java.lang.Long",3181066498],"path":"sent.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.outputs":["java.util.ArrayList",[["java.util.HashMap",{"file":"shop/sent.out","size":60,"checksum":["java.lang.Long",3181066498]}]]],"batchmeta.row_counts":"step 10: 6 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(11,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(12,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[13,3,1743683443]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.5652173913043478,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":12,"length":23,"checksum":["java.lang.Long",3441113292],"path":"stopped.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 12: 1 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(13,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(14,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.7391304347826086,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":14,"length":48,"checksum":["java.lang.Long",3342074682],"path":"uploaded.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 14: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(15,'{"batchmeta.spelling":["java.util.ArrayList",["step prepare"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(16,'{"batchmeta.spelling":["java.util.ArrayList",["step load"]],"batchmeta.position":["java.util.Arrays$ArrayList",[17,5,1464069192]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.7391304347826086,"batchmeta.writers":["java.util.HashMap",{"ways":["java.util.HashMap",{"shop.Sale":null}]}],"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":16,"length":51,"checksum":["java.lang.Long",3442963047],"path":"corrected.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]],"batchmeta.row_counts":"step 16: 3 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(17,'{"batchmeta.spelling":["java.util.ArrayList",["step export"]],"batchmeta.position":["java.util.HashMap",{"count":4,"sorted":false,"identity":["java.lang.Long",2509501527],"columns":["java.util.Arrays$ArrayList",["number"]],"checksums":["java.util.Arrays$ArrayList",[1011060372]]}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"an iterable"}],"batchmeta.progress":0.6666666666666666,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":17,"length":60,"checksum":1043948081,"path":"storage://default/exported.out","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["tag","number"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(18,'{"batchmeta.spelling":["java.util.ArrayList",["step all"]],"batchmeta.fan_out":2}',NULL);
CREATE TABLE "batch_step_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_step_execution_seq" VALUES(18);
CREATE TABLE "batch_workers" ("id" varchar(100) NOT NULL PRIMARY KEY, "host" varchar(255) NOT NULL, "pid" integer NOT NULL, "version" varchar(50) NOT NULL, "threads" integer NOT NULL, "queues" text NOT NULL CHECK ((JSON_VALID("queues") OR "queues" IS NULL)), "types" text NOT NULL CHECK ((JSON_VALID("types") OR "types" IS NULL)), "started_at" datetime NOT NULL, "heartbeat_at" datetime NOT NULL, "expires_at" datetime NOT NULL, "stopping" bool DEFAULT 0 NOT NULL);
INSERT INTO "batch_workers" VALUES('host:15054bd9c9e1','host',18312,'0.3.0',1,'["later"]','["batchmeta.mail_admins", "batchmeta.webhook", "copy", "export", "fan_out", "half", "load", "load_table", "note", "parted", "preview:copy", "preview:export", "preview:fan_out", "preview:load", "preview:load_table", "preview:parted", "preview:shared_out", "preview:stock", "preview:undo:import", "preview:write_one", "sell", "share", "shared_out", "stock", "undo:import", "write_one"]','2027-01-02 15:33:15.189000','2027-01-02 15:33:15.189000','2027-01-02 15:33:45.189000',0);
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'batchmeta','0001_initial','2027-01-02 15:32:57.227176');
INSERT INTO "django_migrations" VALUES(2,'batchmeta','0002_columns_and_indexes','2027-01-02 15:32:59.730728');
INSERT INTO "django_migrations" VALUES(3,'batchmeta','0003_tables','2027-01-02 15:32:59.891952');
INSERT INTO "django_migrations" VALUES(4,'batchmeta','0004_tenants_hooks_and_ticks','2027-01-02 15:33:03.364742');
INSERT INTO "django_migrations" VALUES(5,'batchmeta','0005_files_waits_and_journal','2027-01-02 15:33:03.679639');
CREATE TABLE "shop_article" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "sku" varchar(20) NOT NULL UNIQUE, "name" varchar(20) NOT NULL);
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
INSERT INTO "shop_sale" VALUES(29,'corrected',1);
INSERT INTO "shop_sale" VALUES(30,'corrected',2);
INSERT INTO "shop_sale" VALUES(31,'corrected',3);
INSERT INTO "shop_sale" VALUES(32,'rated',1);
INSERT INTO "shop_sale" VALUES(33,'rated',2);
INSERT INTO "shop_sale" VALUES(34,'child',1);
INSERT INTO "shop_sale" VALUES(35,'child',2);
INSERT INTO "shop_sale" VALUES(36,'child',3);
INSERT INTO "shop_sale" VALUES(37,'child',4);
INSERT INTO "shop_sale" VALUES(38,'child',6);
CREATE INDEX "batch_job_inst_name" ON "batch_job_instance" ("job_name", "job_instance_id");
CREATE INDEX "batch_job_execution_job_instance_id_c70baa9a" ON "batch_job_execution" ("job_instance_id");
CREATE INDEX "batch_job_exec_status" ON "batch_job_execution" ("status", "end_time");
CREATE INDEX "batch_job_exec_created" ON "batch_job_execution" ("create_time");
CREATE INDEX "batch_step_execution_job_execution_id_3a4ba9c9" ON "batch_step_execution" ("job_execution_id");
CREATE INDEX "batch_skipped_step" ON "batch_skipped_items" ("step_execution_id", "id");
CREATE UNIQUE INDEX "batch_jobs_key_reject" ON "batch_jobs" ("concurrency_key") WHERE ("if_active" = 'reject' AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE UNIQUE INDEX "batch_jobs_live_instance" ON "batch_jobs" ("instance_key", "type") WHERE ("instance_key" IS NOT NULL AND "status" IN ('QUEUED', 'RETRY_PENDING', 'WAITING', 'RUNNING', 'CANCEL_REQUESTED'));
CREATE INDEX "batch_jobs_claim" ON "batch_jobs" ("queue", "priority" DESC, "queued_at", "id") WHERE ("gate" = 'OPEN' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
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
CREATE INDEX "batch_fan_outs_parent" ON "batch_job_fan_outs" ("parent_id");
CREATE INDEX "batch_fan_outs_waiter" ON "batch_job_fan_outs" ("waiter_id");
CREATE INDEX "batch_fan_outs_active" ON "batch_job_fan_outs" ("active_since");
CREATE INDEX "batch_children_order" ON "batch_job_children" ("fan_out_id", "position");
CREATE INDEX "batch_children_role" ON "batch_job_children" ("fan_out_id", "role", "position");
CREATE INDEX "batch_children_job" ON "batch_job_children" ("root_job_id");
CREATE INDEX "batch_aliases_instance" ON "batch_instance_aliases" ("instance_key");
CREATE INDEX "batch_jobs_tenant" ON "batch_jobs" ("tenant", "queued_at") WHERE "tenant" > '';
CREATE INDEX "batch_jobs_delayed_id" ON "batch_jobs" ("not_before", "id") WHERE ("gate" = 'DELAYED' AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_debounce" ON "batch_jobs" ("debounce_key") WHERE ("debounce_key" IS NOT NULL AND "status" IN ('QUEUED', 'RETRY_PENDING'));
CREATE INDEX "batch_jobs_caused_by" ON "batch_jobs" ("caused_by") WHERE "caused_by" IS NOT NULL;
CREATE INDEX "batch_jobs_placed" ON "batch_jobs" ("placed_by") WHERE "placed_by" IS NOT NULL;
CREATE UNIQUE INDEX "batch_jobs_tenant_key" ON "batch_jobs" ("idempotency_key", "attempt_number", "tenant") WHERE "idempotency_key" IS NOT NULL;
CREATE INDEX "batch_deadlines_tick" ON "batch_deadlines" ("schedule_key", "tick");
CREATE INDEX "batch_deadlines_job" ON "batch_deadlines" ("root_job_id");
CREATE INDEX "batch_files_directory" ON "batch_files" ("directory_key");
CREATE INDEX "batch_messages_check" ON "batch_job_messages" ("check_at");
CREATE INDEX "batch_waits_job" ON "batch_job_waits" ("root_job_id");
CREATE INDEX "batch_waits_check" ON "batch_job_waits" ("check_at");
CREATE INDEX "batch_journal_step" ON "batch_journal" ("step_execution_id", "id");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',5);
INSERT INTO "sqlite_sequence" VALUES('batch_job_fan_outs',2);
INSERT INTO "sqlite_sequence" VALUES('batch_job_children',8);
INSERT INTO "sqlite_sequence" VALUES('batch_deadlines',0);
INSERT INTO "sqlite_sequence" VALUES('batch_jobs',41);
INSERT INTO "sqlite_sequence" VALUES('batch_job_instance_seq',11);
INSERT INTO "sqlite_sequence" VALUES('batch_job_execution_seq',11);
INSERT INTO "sqlite_sequence" VALUES('batch_step_execution_seq',18);
INSERT INTO "sqlite_sequence" VALUES('shop_sale',38);
INSERT INTO "sqlite_sequence" VALUES('batch_skipped_items',7);
INSERT INTO "sqlite_sequence" VALUES('batch_file_blocks',6);
INSERT INTO "sqlite_sequence" VALUES('batch_instance_aliases',4);
INSERT INTO "sqlite_sequence" VALUES('batch_job_labels',1);
INSERT INTO "sqlite_sequence" VALUES('batch_job_logs',1);
COMMIT;
