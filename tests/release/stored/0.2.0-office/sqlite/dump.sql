PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
INSERT INTO "auth_permission" VALUES(1,1,'launch_job_load','Can launch load');
INSERT INTO "auth_permission" VALUES(2,1,'launch_job_copy','Can launch copy');
INSERT INTO "auth_permission" VALUES(3,1,'launch_job_parted','Can launch parted');
INSERT INTO "auth_permission" VALUES(4,1,'launch_job_sell','Can launch sell');
INSERT INTO "auth_permission" VALUES(5,1,'launch_job_note','Can launch note');
INSERT INTO "auth_permission" VALUES(6,1,'launch_job_stock','Can launch stock');
INSERT INTO "auth_permission" VALUES(7,1,'launch_job_load_table','Can launch load_table');
INSERT INTO "auth_permission" VALUES(8,1,'launch_job_export','Can launch export');
INSERT INTO "auth_permission" VALUES(9,1,'launch_job_write_one','Can launch write_one');
INSERT INTO "auth_permission" VALUES(10,1,'launch_job_fan_out','Can launch fan_out');
INSERT INTO "auth_permission" VALUES(11,1,'launch_job_shared_out','Can launch shared_out');
INSERT INTO "auth_permission" VALUES(12,1,'launch_job_export_as','Can launch export_as');
INSERT INTO "auth_permission" VALUES(13,1,'launch_job_import_sales','Can launch import_sales');
INSERT INTO "auth_permission" VALUES(14,1,'launch_job_record','Can launch record');
INSERT INTO "auth_permission" VALUES(15,2,'view_jobinstance','Can view instance');
INSERT INTO "auth_permission" VALUES(16,3,'view_jobexecution','Can view execution');
INSERT INTO "auth_permission" VALUES(17,3,'stop_jobexecution','Can stop execution');
INSERT INTO "auth_permission" VALUES(18,3,'restart_jobexecution','Can restart execution');
INSERT INTO "auth_permission" VALUES(19,3,'abandon_jobexecution','Can abandon execution');
INSERT INTO "auth_permission" VALUES(20,3,'recover_jobexecution','Can recover execution');
INSERT INTO "auth_permission" VALUES(21,5,'view_stepexecution','Can view step');
INSERT INTO "auth_permission" VALUES(22,1,'view_job','Can view job');
INSERT INTO "auth_permission" VALUES(23,1,'launch_job','Can launch any job');
INSERT INTO "auth_permission" VALUES(24,1,'cancel_job','Can cancel job');
INSERT INTO "auth_permission" VALUES(25,1,'retry_job','Can retry job');
INSERT INTO "auth_permission" VALUES(26,9,'view_worker','Can view worker');
INSERT INTO "auth_permission" VALUES(27,10,'view_queue','Can view queue');
INSERT INTO "auth_permission" VALUES(28,10,'pause_queue','Can pause queue');
INSERT INTO "auth_permission" VALUES(29,10,'resume_queue','Can resume queue');
INSERT INTO "auth_permission" VALUES(30,11,'add_schedule','Can add schedule');
INSERT INTO "auth_permission" VALUES(31,11,'change_schedule','Can change schedule');
INSERT INTO "auth_permission" VALUES(32,11,'delete_schedule','Can delete schedule');
INSERT INTO "auth_permission" VALUES(33,11,'view_schedule','Can view schedule');
INSERT INTO "auth_permission" VALUES(34,11,'pause_schedule','Can pause schedule');
INSERT INTO "auth_permission" VALUES(35,11,'resume_schedule','Can resume schedule');
INSERT INTO "auth_permission" VALUES(36,11,'run_schedule','Can run schedule now');
INSERT INTO "auth_permission" VALUES(37,21,'add_sale','Can add sale');
INSERT INTO "auth_permission" VALUES(38,21,'change_sale','Can change sale');
INSERT INTO "auth_permission" VALUES(39,21,'delete_sale','Can delete sale');
INSERT INTO "auth_permission" VALUES(40,21,'view_sale','Can view sale');
INSERT INTO "auth_permission" VALUES(41,22,'add_article','Can add article');
INSERT INTO "auth_permission" VALUES(42,22,'change_article','Can change article');
INSERT INTO "auth_permission" VALUES(43,22,'delete_article','Can delete article');
INSERT INTO "auth_permission" VALUES(44,22,'view_article','Can view article');
INSERT INTO "auth_permission" VALUES(45,23,'add_logentry','Can add log entry');
INSERT INTO "auth_permission" VALUES(46,23,'change_logentry','Can change log entry');
INSERT INTO "auth_permission" VALUES(47,23,'delete_logentry','Can delete log entry');
INSERT INTO "auth_permission" VALUES(48,23,'view_logentry','Can view log entry');
INSERT INTO "auth_permission" VALUES(49,24,'add_permission','Can add permission');
INSERT INTO "auth_permission" VALUES(50,24,'change_permission','Can change permission');
INSERT INTO "auth_permission" VALUES(51,24,'delete_permission','Can delete permission');
INSERT INTO "auth_permission" VALUES(52,24,'view_permission','Can view permission');
INSERT INTO "auth_permission" VALUES(53,25,'add_group','Can add group');
INSERT INTO "auth_permission" VALUES(54,25,'change_group','Can change group');
INSERT INTO "auth_permission" VALUES(55,25,'delete_group','Can delete group');
INSERT INTO "auth_permission" VALUES(56,25,'view_group','Can view group');
INSERT INTO "auth_permission" VALUES(57,26,'add_user','Can add user');
INSERT INTO "auth_permission" VALUES(58,26,'change_user','Can change user');
INSERT INTO "auth_permission" VALUES(59,26,'delete_user','Can delete user');
INSERT INTO "auth_permission" VALUES(60,26,'view_user','Can view user');
INSERT INTO "auth_permission" VALUES(61,27,'add_contenttype','Can add content type');
INSERT INTO "auth_permission" VALUES(62,27,'change_contenttype','Can change content type');
INSERT INTO "auth_permission" VALUES(63,27,'delete_contenttype','Can delete content type');
INSERT INTO "auth_permission" VALUES(64,27,'view_contenttype','Can view content type');
INSERT INTO "auth_permission" VALUES(65,28,'add_session','Can add session');
INSERT INTO "auth_permission" VALUES(66,28,'change_session','Can change session');
INSERT INTO "auth_permission" VALUES(67,28,'delete_session','Can delete session');
INSERT INTO "auth_permission" VALUES(68,28,'view_session','Can view session');
CREATE TABLE "auth_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "first_name" varchar(150) NOT NULL);
INSERT INTO "auth_user" VALUES(1,'!P4nL5T2eTL7QFQmCuibhotQT1JloaqhY95dkl0IG','2027-01-02 15:05:35.801640',1,'clerk','','',1,1,'2027-01-02 15:05:35.744802','');
CREATE TABLE "auth_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "batch_deadlines" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "schedule_key" varchar(32) NOT NULL, "tick" datetime NOT NULL, "root_job_id" char(32) NULL, "due_at" datetime NOT NULL);
CREATE TABLE "batch_instance_aliases" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_name" varchar(100) NOT NULL, "content_key" varchar(32) NOT NULL, "instance_key" varchar(32) NOT NULL, CONSTRAINT "batch_aliases_content" UNIQUE ("content_key", "job_name"));
INSERT INTO "batch_instance_aliases" VALUES(1,'import:shop.sale','dbb409dc7c0a1fc5430c9b2db1e5e965','73c8d7a278994fc1fec4223f26344d18');
INSERT INTO "batch_instance_aliases" VALUES(2,'import:shop.sale','1a915de1013a6e2decbd0d3aac55bb68','196279710086f46c6f50c3567a5fbc73');
INSERT INTO "batch_instance_aliases" VALUES(3,'import_sales','6f9ebfc212cd718e32b091871c13b1c0','a558d35febe6e9ea0962d48332e0ebd6');
INSERT INTO "batch_instance_aliases" VALUES(4,'import_sales','719088456ccdbcf6e98ad35f9d75b874','8489a3d43eee3ff4d78b94648663fb80');
INSERT INTO "batch_instance_aliases" VALUES(5,'import:shop.article','52985b189341d1335fcd2edf5ae3d801','467783172b3f5aa5b3e5ec0c71191487');
CREATE TABLE "batch_job_children" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "fan_out_id" bigint NOT NULL, "position" integer NOT NULL, "root_job_id" char(32) NULL, "role" varchar(10) NOT NULL);
CREATE TABLE "batch_job_execution" ("job_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_instance_id" bigint NOT NULL REFERENCES "batch_job_instance" ("job_instance_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_job_execution" VALUES(1,2,1,'2027-01-02 15:05:37.556099','2027-01-02 15:05:37.556099','2027-01-02 15:05:37.680508','COMPLETED','COMPLETED','','2027-01-02 15:05:37.680530');
INSERT INTO "batch_job_execution" VALUES(2,2,2,'2027-01-02 15:05:37.727272','2027-01-02 15:05:37.727272','2027-01-02 15:05:37.829769','COMPLETED','COMPLETED','','2027-01-02 15:05:37.829790');
INSERT INTO "batch_job_execution" VALUES(3,2,3,'2027-01-02 15:05:38.337293','2027-01-02 15:05:38.337293','2027-01-02 15:05:38.413585','FAILED','FAILED','StepFailed: Step ''import'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut … ", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "batchmeta/admin/model_jobs.py", line 58, in load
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
batchmeta.exceptions.StepFailed: Step ''import'' failed: OSError: The disk is full.
','2027-01-02 15:05:38.413640');
INSERT INTO "batch_job_execution" VALUES(4,2,4,'2027-01-02 15:05:38.604195','2027-01-02 15:05:38.604195','2027-01-02 15:05:38.721370','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut … ", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "batchmeta/admin/model_jobs.py", line 79, in dump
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
','2027-01-02 15:05:38.721431');
INSERT INTO "batch_job_execution" VALUES(5,2,5,'2027-01-02 15:05:38.911858','2027-01-02 15:05:38.911858','2027-01-02 15:05:38.996896','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut … ", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "batchmeta/admin/model_jobs.py", line 79, in dump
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
','2027-01-02 15:05:38.996960');
INSERT INTO "batch_job_execution" VALUES(6,2,6,'2027-01-02 15:05:39.115787','2027-01-02 15:05:39.115787','2027-01-02 15:05:39.202703','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut …  errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
','2027-01-02 15:05:39.202736');
INSERT INTO "batch_job_execution" VALUES(7,2,7,'2027-01-02 15:05:39.524677','2027-01-02 15:05:39.524677','2027-01-02 15:05:39.611069','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut …  errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
','2027-01-02 15:05:39.611106');
INSERT INTO "batch_job_execution" VALUES(8,2,8,'2027-01-02 15:05:39.698077','2027-01-02 15:05:39.698077','2027-01-02 15:05:39.779219','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut …  errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
','2027-01-02 15:05:39.779248');
INSERT INTO "batch_job_execution" VALUES(9,2,9,'2027-01-02 15:05:39.894060','2027-01-02 15:05:39.894060','2027-01-02 15:05:39.973907','FAILED','FAILED','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execut …  errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
','2027-01-02 15:05:39.973934');
INSERT INTO "batch_job_execution" VALUES(10,2,10,'2027-01-02 15:05:40.090468','2027-01-02 15:05:40.090468','2027-01-02 15:05:40.150889','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.executio … , line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 27, in import_sales
    run.chunks("load", reader=table, writer=ModelWriter(Sale))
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
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full.
','2027-01-02 15:05:40.150918');
INSERT INTO "batch_job_execution" VALUES(11,2,11,'2027-01-02 15:05:40.275663','2027-01-02 15:05:40.275663','2027-01-02 15:05:40.386064','FAILED','FAILED','StepFailed: Step ''load'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.executio … , line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 27, in import_sales
    run.chunks("load", reader=table, writer=ModelWriter(Sale))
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
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full.
','2027-01-02 15:05:40.386089');
CREATE TABLE "batch_job_execution_context" ("job_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_job_execution_context" VALUES(1,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(2,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(3,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(4,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(5,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(6,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(7,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(8,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(9,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(10,'{}',NULL);
INSERT INTO "batch_job_execution_context" VALUES(11,'{}',NULL);
CREATE TABLE "batch_job_execution_params" ("job_execution_id" bigint NOT NULL REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "parameter_name" varchar(100) NOT NULL, "parameter_type" varchar(100) NOT NULL, "parameter_value" varchar(2500) NULL, "identifying" char(1) NOT NULL, PRIMARY KEY ("job_execution_id", "parameter_name"));
INSERT INTO "batch_job_execution_params" VALUES(1,'may_add','java.lang.Boolean','true','N');
INSERT INTO "batch_job_execution_params" VALUES(1,'may_change','java.lang.Boolean','false','N');
INSERT INTO "batch_job_execution_params" VALUES(1,'scope','java.lang.String','{}','Y');
INSERT INTO "batch_job_execution_params" VALUES(1,'table','java.lang.String','storage://default/batchmeta-uploads/8fed7c622cced41b64b17f3eb0d1bf34/completed.csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'format','java.lang.String','csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'ids','java.lang.String','storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'run.id','java.lang.Long','1','Y');
INSERT INTO "batch_job_execution_params" VALUES(2,'scope','java.lang.String','{}','Y');
INSERT INTO "batch_job_execution_params" VALUES(3,'may_add','java.lang.Boolean','true','N');
INSERT INTO "batch_job_execution_params" VALUES(3,'may_change','java.lang.Boolean','false','N');
INSERT INTO "batch_job_execution_params" VALUES(3,'scope','java.lang.String','{}','Y');
INSERT INTO "batch_job_execution_params" VALUES(3,'table','java.lang.String','storage://default/batchmeta-uploads/0de9c72f5c27a6214f35f103132256a8/failed.xlsx','Y');
INSERT INTO "batch_job_execution_params" VALUES(4,'format','java.lang.String','csv','Y');
INSERT INTO "batch_job_execution_params" VALUES(4,'ids','java.lang.String','storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl','Y');
INSERT INTO "batch_job_execution_params" VALUES(4,'run.id','java.lang.Long','2','Y');
INSERT INTO "batch_job_execution_params" VALUES(4,'scope','java.lang.String','{}','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'format','java.lang.String','xlsx','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'ids','java.lang.String','storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'run.id','java.lang.Long','3','Y');
INSERT INTO "batch_job_execution_params" VALUES(5,'scope','java.lang.String','{}','Y');
INSERT INTO "batch_job_execution_params" VALUES(6,'format','java.lang.String','csv.gz','Y');
INSERT INTO "batch_job_execution_params" VALUES(7,'format','java.lang.String','jsonl','Y');
INSERT INTO "batch_job_execution_params" VALUES(8,'format','java.lang.String','parquet','Y');
INSERT INTO "batch_job_execution_params" VALUES(9,'format','java.lang.String','xlsx','Y');
INSERT INTO "batch_job_execution_params" VALUES(10,'table','java.lang.String','storage://default/batchmeta-uploads/4600f221ebaee4ca78ec704c1c44c41c/sales.parquet','Y');
INSERT INTO "batch_job_execution_params" VALUES(11,'table','java.lang.String','storage://default/batchmeta-uploads/03b56550ccb2f2ad02971da2c3ad3240/sales.csv','Y');
CREATE TABLE "batch_job_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_execution_seq" VALUES(11);
CREATE TABLE "batch_job_fan_outs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(100) NOT NULL, "step_id" bigint NOT NULL, "parent_id" bigint NOT NULL, "waiter_id" bigint NOT NULL, "max_parallel" integer NULL, "active_since" datetime NULL);
CREATE TABLE "batch_job_instance" ("job_instance_id" bigint NOT NULL PRIMARY KEY, "version" bigint NULL, "job_name" varchar(100) NOT NULL, "job_key" varchar(32) NOT NULL, CONSTRAINT "batch_job_inst_un" UNIQUE ("job_name", "job_key"));
INSERT INTO "batch_job_instance" VALUES(1,0,'import:shop.sale','73c8d7a278994fc1fec4223f26344d18');
INSERT INTO "batch_job_instance" VALUES(2,0,'export:shop.article','c7bc6acc31b259003caa1468dc72d1a4');
INSERT INTO "batch_job_instance" VALUES(3,0,'import:shop.sale','196279710086f46c6f50c3567a5fbc73');
INSERT INTO "batch_job_instance" VALUES(4,0,'export:shop.article','0400ba24f48c4bfefb4673f1d18bfd4e');
INSERT INTO "batch_job_instance" VALUES(5,0,'export:shop.article','052579021e7c36fe520b36624a51df11');
INSERT INTO "batch_job_instance" VALUES(6,0,'export_as','66a982fa37dc19fc3aea5a5604ced55a');
INSERT INTO "batch_job_instance" VALUES(7,0,'export_as','504cbd1edbc7b8f48abc76014ec8ede0');
INSERT INTO "batch_job_instance" VALUES(8,0,'export_as','5a8b2cecdc623978322829e3e0c7b455');
INSERT INTO "batch_job_instance" VALUES(9,0,'export_as','09319ae8dc36c484223ca093e16dc0ef');
INSERT INTO "batch_job_instance" VALUES(10,0,'import_sales','a558d35febe6e9ea0962d48332e0ebd6');
INSERT INTO "batch_job_instance" VALUES(11,0,'import_sales','8489a3d43eee3ff4d78b94648663fb80');
CREATE TABLE "batch_job_instance_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_job_instance_seq" VALUES(11);
CREATE TABLE "batch_job_labels" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "name" varchar(50) NOT NULL, "value" varchar(200) NOT NULL);
INSERT INTO "batch_job_labels" VALUES(1,'01a2d6ef4d8276b99136f6baf80add91','user','1');
INSERT INTO "batch_job_labels" VALUES(2,'01a2d6ef4e5e725c83d1231b81dd0729','user','1');
INSERT INTO "batch_job_labels" VALUES(3,'01a2d6ef4f4172278d0b61f8a905e859','user','1');
INSERT INTO "batch_job_labels" VALUES(4,'01a2d6ef4faa76038a8603e0a34bcf4a','user','1');
INSERT INTO "batch_job_labels" VALUES(5,'01a2d6ef51f473539b9608aade27d564','user','1');
INSERT INTO "batch_job_labels" VALUES(6,'01a2d6ef529a73d9b2298dcf1a127bad','user','1');
INSERT INTO "batch_job_labels" VALUES(7,'01a2d6ef53c0746ab031e3a3d6679096','user','1');
INSERT INTO "batch_job_labels" VALUES(8,'01a2d6ef5504718ca2159f0039543fec','user','1');
INSERT INTO "batch_job_labels" VALUES(9,'01a2d6ef5ba97058b7a67817c1c66a1b','tenant','acme');
INSERT INTO "batch_job_labels" VALUES(10,'01a2d6ef5ca87678a41df5ec89d10d31','user','1');
INSERT INTO "batch_job_labels" VALUES(11,'01a2d6ef5d6d77c28a22fec5256e3763','user','1');
CREATE TABLE "batch_job_logs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "number" bigint NOT NULL, "time" datetime NOT NULL, "level" varchar(20) NOT NULL, "logger" varchar(200) NOT NULL, "message" text NOT NULL, CONSTRAINT "batch_logs_line" UNIQUE ("root_job_id", "attempt_number", "number"));
CREATE TABLE "batch_jobs" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" char(32) NOT NULL UNIQUE, "root_job_id" char(32) NOT NULL, "attempt_number" integer NOT NULL, "type" varchar(100) NOT NULL, "payload" text NOT NULL CHECK ((JSON_VALID("payload") OR "payload" IS NULL)), "secrets" text NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "queue" varchar(100) NOT NULL, "priority" integer NOT NULL, "status" varchar(20) NOT NULL, "gate" varchar(10) NOT NULL, "queued_at" datetime DEFAULT (STRFTIME('%Y-%m-%d %H:%M:%f', 'NOW')) NOT NULL, "not_before" datetime NULL, "execution_time" datetime NULL, "completion_time" datetime NULL, "worker_id" varchar(100) NULL, "fencing_token" bigint NOT NULL, "lease_expires_at" datetime NULL, "failures" integer NOT NULL, "recoveries" integer NOT NULL, "idempotency_key" varchar(255) NULL, "concurrency_key" varchar(255) NULL, "if_active" varchar(10) NOT NULL, "scheduled_for" datetime NULL, "run_id" bigint NULL, "instance_key" varchar(32) NULL, "parent_id" bigint NULL, "partition" varchar(100) NOT NULL, "result" text NULL CHECK ((JSON_VALID("result") OR "result" IS NULL)), "progress" text NULL CHECK ((JSON_VALID("progress") OR "progress" IS NULL)), "error_type" varchar(255) NOT NULL, "error" text NOT NULL, "execution_id" bigint NULL, "labels" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "defaulted" text NULL CHECK ((JSON_VALID("defaulted") OR "defaulted" IS NULL)), "concurrency" integer DEFAULT 1 NOT NULL, "slot" integer DEFAULT 0 NOT NULL, "rate_key" varchar(255) NULL, "rate_limit" integer NULL, "rate_period" real NULL, "fair_key" varchar(255) DEFAULT '' NOT NULL, "accepts_changes" bool DEFAULT 0 NOT NULL, CONSTRAINT "batch_jobs_lineage" UNIQUE ("root_job_id", "attempt_number"));
INSERT INTO "batch_jobs" VALUES(1,'01a2d6ef4d8276b99136f6baf80add91','01a2d6ef4d8276b99136f6baf80add91',1,'preview:import:shop.sale','{"table": "storage://default/batchmeta-uploads/a993c1e50342445841a4315c7d552eaa/previewed.csv", "scope": "{}", "may_add": true, "may_change": false, "repeat": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:36.902',NULL,'2027-01-02 15:05:36.954','2027-01-02 15:05:36.986000','host:49112b20ef99',1,NULL,0,0,'click:3417e2dd8ee60d71492d9a435345370a',NULL,'wait',NULL,NULL,NULL,NULL,'','{"import": {"read": 6, "written": 6, "created": 6, "updated": 0, "unchanged": 0, "filtered": 0, "skipped": 0, "changes": [{"line": 2, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 1]}}, {"line": 3, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 2]}}, {"line": 4, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 3]}}, {"line": 5, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 4]}}, {"line": 6, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 5]}}, {"line": 7, "action": "create", "key": "", "fields": {"tag": [null, "previewed"], "number": [null, 6]}}], "errors": [], "errors_by_field": {}, "failure": null, "field_names": []}}','{"done": 6, "total": 6, "message": "import"}','','',NULL,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(2,'01a2d6ef4e5e725c83d1231b81dd0729','01a2d6ef4e5e725c83d1231b81dd0729',1,'preview:import:shop.sale','{"table": "storage://default/batchmeta-uploads/8fed7c622cced41b64b17f3eb0d1bf34/completed.csv", "scope": "{}", "may_add": true, "may_change": false, "repeat": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:37.123',NULL,'2027-01-02 15:05:37.182','2027-01-02 15:05:37.245000','host:800012926078',1,NULL,0,0,'click:4925212bdd2073551e61118b0ca25cf4',NULL,'wait',NULL,NULL,NULL,NULL,'','{"import": {"read": 6, "written": 6, "created": 6, "updated": 0, "unchanged": 0, "filtered": 0, "skipped": 0, "changes": [{"line": 2, "action": "create", "key": "", "fields": {"tag": [null, "completed"], "number": [null, 1]}}, {"line": 3, "action": "create", "key": "", "fields": {"tag": [null, "completed"], "number": [null, 2]}}, {"line": 4, "action": "create", "key": "", "fields": {"tag": [null, "completed"], "number": [null, 3]}}, {"line": 5, "action": "create", "key": "", "fields": {"tag": [null, "completed"], "number": [null, 4]}}, {"line": 6, "action": "create", "key": "", "fields": {"tag": [null, "completed"], "number": [null, 5]}}, {"line": 7, "action": "create", "key": "", "fields": {"tag": [null, "completed"], "number": [null, 6]}}], "errors": [], "errors_by_field": {}, "failure": null, "field_names": []}}','{"done": 6, "total": 6, "message": "import"}','','',NULL,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(3,'01a2d6ef4f4172278d0b61f8a905e859','01a2d6ef4f4172278d0b61f8a905e859',1,'import:shop.sale','{"table": "storage://default/batchmeta-uploads/8fed7c622cced41b64b17f3eb0d1bf34/completed.csv", "scope": "{}", "may_add": true, "may_change": false, "repeat": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:37.374',NULL,'2027-01-02 15:05:37.523','2027-01-02 15:05:37.686000','host:0025a005f6e7',1,NULL,0,0,'confirmed:01a2d6ef-4e5e-725c-83d1-231b81dd0729',NULL,'wait',NULL,NULL,'73c8d7a278994fc1fec4223f26344d18',NULL,'',NULL,'{"done": 6, "total": 6, "message": "import"}','','',1,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(4,'01a2d6ef4faa76038a8603e0a34bcf4a','01a2d6ef4faa76038a8603e0a34bcf4a',1,'export:shop.article','{"ids": "storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl", "scope": "{}", "format": "csv"}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:37.450',NULL,'2027-01-02 15:05:37.706','2027-01-02 15:05:37.831000','host:0025a005f6e7',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c7bc6acc31b259003caa1468dc72d1a4',NULL,'',NULL,'{"done": 6, "total": 6, "message": "export"}','','',2,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(5,'01a2d6ef51f473539b9608aade27d564','01a2d6ef51f473539b9608aade27d564',1,'preview:import:shop.sale','{"table": "storage://default/batchmeta-uploads/0de9c72f5c27a6214f35f103132256a8/failed.xlsx", "scope": "{}", "may_add": true, "may_change": false, "repeat": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:38.038',NULL,'2027-01-02 15:05:38.076','2027-01-02 15:05:38.109000','host:ff5c418eaa66',1,NULL,0,0,'click:95b00556556af651ee3c3fc8afb085e9',NULL,'wait',NULL,NULL,NULL,NULL,'','{"import": {"read": 6, "written": 6, "created": 6, "updated": 0, "unchanged": 0, "filtered": 0, "skipped": 0, "changes": [{"line": 2, "action": "create", "key": "", "fields": {"tag": [null, "xlsx"], "number": [null, 1]}}, {"line": 3, "action": "create", "key": "", "fields": {"tag": [null, "xlsx"], "number": [null, 2]}}, {"line": 4, "action": "create", "key": "", "fields": {"tag": [null, "xlsx"], "number": [null, 3]}}, {"line": 5, "action": "create", "key": "", "fields": {"tag": [null, "xlsx"], "number": [null, 4]}}, {"line": 6, "action": "create", "key": "", "fields": {"tag": [null, "xlsx"], "number": [null, 5]}}, {"line": 7, "action": "create", "key": "", "fields": {"tag": [null, "xlsx"], "number": [null, 6]}}], "errors": [], "errors_by_field": {}, "failure": null, "field_names": []}}','{"done": 6, "total": 6, "message": "import"}','','',NULL,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(6,'01a2d6ef529a73d9b2298dcf1a127bad','01a2d6ef529a73d9b2298dcf1a127bad',1,'import:shop.sale','{"table": "storage://default/batchmeta-uploads/0de9c72f5c27a6214f35f103132256a8/failed.xlsx", "scope": "{}", "may_add": true, "may_change": false, "repeat": null}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:38.238',NULL,'2027-01-02 15:05:38.313','2027-01-02 15:05:38.421000','host:7a95c8be14dc',1,NULL,0,0,'confirmed:01a2d6ef-51f4-7353-9b96-08aade27d564',NULL,'wait',NULL,NULL,'196279710086f46c6f50c3567a5fbc73',NULL,'',NULL,'{"done": 2, "total": 5, "message": "import"}','builtins.OSError','StepFailed: Step ''import'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "batchmeta/admin/model_jobs.py", line 58, in load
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
batchmeta.exceptions.StepFailed: Step ''import'' failed: OSError: The disk is full.
',3,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(7,'01a2d6ef53c0746ab031e3a3d6679096','01a2d6ef53c0746ab031e3a3d6679096',1,'export:shop.article','{"ids": "storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl", "scope": "{}", "format": "csv"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:38.497',NULL,'2027-01-02 15:05:38.561','2027-01-02 15:05:38.722000','host:68d2cfdfd2fe',1,NULL,0,0,NULL,NULL,'wait',NULL,2,'0400ba24f48c4bfefb4673f1d18bfd4e',NULL,'',NULL,'{"done": 2, "total": 2, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "batchmeta/admin/model_jobs.py", line 79, in dump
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
',4,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(8,'01a2d6ef5504718ca2159f0039543fec','01a2d6ef5504718ca2159f0039543fec',1,'export:shop.article','{"ids": "storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl", "scope": "{}", "format": "xlsx"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:38.821',NULL,'2027-01-02 15:05:38.873','2027-01-02 15:05:38.997000','host:21897ae8b247',1,NULL,0,0,NULL,NULL,'wait',NULL,3,'052579021e7c36fe520b36624a51df11',NULL,'',NULL,'{"done": 2, "total": 2, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "batchmeta/admin/model_jobs.py", line 79, in dump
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
',5,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(9,'01a2d6ef55f67365b84b0e90d267adf4','01a2d6ef55f67365b84b0e90d267adf4',1,'export_as','{"format": "csv.gz"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:39.067',NULL,'2027-01-02 15:05:39.097','2027-01-02 15:05:39.208000','host:f2a2d6970b5f',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'66a982fa37dc19fc3aea5a5604ced55a',NULL,'',NULL,'{"done": 2, "total": 6, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
',6,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(10,'01a2d6ef56e372bd843d3c9862b8fe3f','01a2d6ef56e372bd843d3c9862b8fe3f',1,'export_as','{"format": "jsonl"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:39.302',NULL,'2027-01-02 15:05:39.362','2027-01-02 15:05:39.615000','host:4e05825bc167',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'504cbd1edbc7b8f48abc76014ec8ede0',NULL,'',NULL,'{"done": 2, "total": 6, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
',7,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(11,'01a2d6ef58477039a5b8ae03f31eda96','01a2d6ef58477039a5b8ae03f31eda96',1,'export_as','{"format": "parquet"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:39.661',NULL,'2027-01-02 15:05:39.682','2027-01-02 15:05:39.784000','host:359b1693b3ac',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5a8b2cecdc623978322829e3e0c7b455',NULL,'',NULL,'{"done": 2, "total": 6, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
',8,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(12,'01a2d6ef58ff71dbb45b61e19519e599','01a2d6ef58ff71dbb45b61e19519e599',1,'export_as','{"format": "xlsx"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:39.850',NULL,'2027-01-02 15:05:39.883','2027-01-02 15:05:39.974000','host:b1023549bed6',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'09319ae8dc36c484223ca093e16dc0ef',NULL,'',NULL,'{"done": 2, "total": 6, "message": "export"}','builtins.OSError','StepFailed: Step ''export'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 22, in export_as
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))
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
batchmeta.exceptions.StepFailed: Step ''export'' failed: OSError: The disk is full.
',9,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(13,'01a2d6ef59a5725e91a902d55ac52bb9','01a2d6ef59a5725e91a902d55ac52bb9',1,'import_sales','{"table": "storage://default/batchmeta-uploads/4600f221ebaee4ca78ec704c1c44c41c/sales.parquet"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:40.041',NULL,'2027-01-02 15:05:40.071','2027-01-02 15:05:40.155000','host:471b8cf47629',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'a558d35febe6e9ea0962d48332e0ebd6',NULL,'',NULL,'{"done": 2, "total": 6, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 27, in import_sales
    run.chunks("load", reader=table, writer=ModelWriter(Sale))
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
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full.
',10,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(14,'01a2d6ef5a687700a36dcbb1da3867aa','01a2d6ef5a687700a36dcbb1da3867aa',1,'import_sales','{"table": "storage://default/batchmeta-uploads/03b56550ccb2f2ad02971da2c3ad3240/sales.csv"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:05:40.226',NULL,'2027-01-02 15:05:40.257','2027-01-02 15:05:40.391000','host:9f0f547e914f',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'8489a3d43eee3ff4d78b94648663fb80',NULL,'',NULL,'{"done": 2, "total": 4, "message": "load"}','builtins.OSError','StepFailed: Step ''load'' failed: OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.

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
  File "tests/release/office/jobs.py", line 27, in import_sales
    run.chunks("load", reader=table, writer=ModelWriter(Sale))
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
batchmeta.exceptions.StepFailed: Step ''load'' failed: OSError: The disk is full.
',11,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(15,'01a2d6ef5ba97058b7a67817c1c66a1b','01a2d6ef5ba97058b7a67817c1c66a1b',1,'record','{"tag": "tick", "number": 0}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:40.528',NULL,'2027-01-02 15:05:40.600','2027-01-02 15:05:40.636000','host:88de3a6d85c3',1,NULL,0,0,'schedule:f346865b05fe9b2043a2011119f60932:2027-01-03T00:00:00+00:00',NULL,'wait','2027-01-03 00:00:00',NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{"tenant": "acme"}','["number"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(16,'01a2d6ef5ca87678a41df5ec89d10d31','01a2d6ef5ca87678a41df5ec89d10d31',1,'preview:import:shop.article','{"table": "storage://default/batchmeta-uploads/182f31adbd991bd85eb22fbaaed2f5a9/queued.csv", "scope": "{}", "may_add": true, "may_change": true, "repeat": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:05:40.778',NULL,'2027-01-02 15:05:40.845','2027-01-02 15:05:40.886000','host:0baa8f39f31a',1,NULL,0,0,'click:03b6ed7bfd32536c763becb7308a3baf',NULL,'wait',NULL,NULL,NULL,NULL,'','{"import": {"read": 1, "written": 1, "created": 1, "updated": 0, "unchanged": 0, "filtered": 0, "skipped": 0, "changes": [{"line": 2, "action": "create", "key": "sku \u201cQ1\u201d", "fields": {"sku": [null, "Q1"], "name": [null, "queued"]}}], "errors": [], "errors_by_field": {}, "failure": null, "field_names": []}}','{"done": 1, "total": 1, "message": "import"}','','',NULL,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO "batch_jobs" VALUES(17,'01a2d6ef5d6d77c28a22fec5256e3763','01a2d6ef5d6d77c28a22fec5256e3763',1,'import:shop.article','{"table": "storage://default/batchmeta-uploads/182f31adbd991bd85eb22fbaaed2f5a9/queued.csv", "scope": "{}", "may_add": true, "may_change": true, "repeat": null}','{}','default',0,'QUEUED','OPEN','2027-01-02 15:05:40.998',NULL,NULL,NULL,NULL,0,NULL,0,0,'confirmed:01a2d6ef-5ca8-7678-a41d-f5ec89d10d31',NULL,'wait',NULL,NULL,'467783172b3f5aa5b3e5ec0c71191487',NULL,'',NULL,NULL,'','',NULL,'{"user": "1"}','[]',1,0,NULL,NULL,NULL,'',0);
CREATE TABLE "batch_queues" ("name" varchar(100) NOT NULL PRIMARY KEY, "paused_at" datetime NULL, "paused_by" varchar(150) DEFAULT '' NOT NULL);
CREATE TABLE "batch_rate_windows" ("key" varchar(255) NOT NULL PRIMARY KEY, "admitted" text NOT NULL CHECK ((JSON_VALID("admitted") OR "admitted" IS NULL)), "started" text NOT NULL CHECK ((JSON_VALID("started") OR "started" IS NULL)), "last_turns" text NOT NULL CHECK ((JSON_VALID("last_turns") OR "last_turns" IS NULL)), "due_at" datetime NULL);
CREATE TABLE "batch_schedules" ("key" varchar(32) NOT NULL PRIMARY KEY, "type" varchar(100) NOT NULL, "next_tick" datetime NOT NULL, "last_tick" datetime NULL, "last_job_id" char(32) NULL, "name" varchar(150) DEFAULT '' NOT NULL, "in_code" bool DEFAULT 1 NOT NULL, "expression" varchar(1000) DEFAULT '' NOT NULL, "zone" varchar(100) DEFAULT '' NOT NULL, "params" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("params") OR "params" IS NULL)), "secrets" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("secrets") OR "secrets" IS NULL)), "labels" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("labels") OR "labels" IS NULL)), "expect_within" bigint NULL, "paused_at" datetime NULL, "refusal" varchar(500) DEFAULT '' NOT NULL, "missed_tick" datetime NULL, "unserved_from" datetime NULL, "abandoned" bool DEFAULT 0 NOT NULL);
INSERT INTO "batch_schedules" VALUES('f346865b05fe9b2043a2011119f60932','record','2027-01-04 00:00:00','2027-01-03 00:00:00','01a2d6ef5ba97058b7a67817c1c66a1b','daily',0,'0 0 * * *','UTC','{"tag": "tick"}','{}','{"tenant": "acme"}',3600000000,NULL,'','2027-01-03 00:00:00',NULL,0);
INSERT INTO "batch_schedules" VALUES('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL,'code:sell',1,'0 0 29 2 *','America/Chicago','{}','{}','{}',NULL,NULL,'',NULL,NULL,0);
CREATE TABLE "batch_skipped_items" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "phase" varchar(10) NOT NULL, "source" text NOT NULL, "line" bigint NOT NULL, "item" text NOT NULL, "error" text NOT NULL, "step_execution_id" bigint NOT NULL, "errors" text DEFAULT '{}' NOT NULL CHECK ((JSON_VALID("errors") OR "errors" IS NULL)), "rows" text NULL);
CREATE TABLE "batch_step_execution" ("step_execution_id" bigint NOT NULL PRIMARY KEY, "version" bigint NOT NULL, "step_name" varchar(100) NOT NULL, "job_execution_id" bigint NOT NULL REFERENCES "batch_job_execution" ("job_execution_id") DEFERRABLE INITIALLY DEFERRED, "create_time" datetime NOT NULL, "start_time" datetime NULL, "end_time" datetime NULL, "status" varchar(10) NULL, "commit_count" bigint NULL, "read_count" bigint NULL, "filter_count" bigint NULL, "write_count" bigint NULL, "read_skip_count" bigint NULL, "write_skip_count" bigint NULL, "process_skip_count" bigint NULL, "rollback_count" bigint NULL, "exit_code" varchar(2500) NULL, "exit_message" varchar(2500) NULL, "last_updated" datetime NULL);
INSERT INTO "batch_step_execution" VALUES(1,4,'import',1,'2027-01-02 15:05:37.594985','2027-01-02 15:05:37.594985','2027-01-02 15:05:37.667671','COMPLETED',3,6,0,6,0,0,0,0,'COMPLETED','','2027-01-02 15:05:37.667769');
INSERT INTO "batch_step_execution" VALUES(2,4,'export',2,'2027-01-02 15:05:37.746766','2027-01-02 15:05:37.746766','2027-01-02 15:05:37.818207','COMPLETED',3,6,0,6,0,0,0,0,'COMPLETED','','2027-01-02 15:05:37.818266');
INSERT INTO "batch_step_execution" VALUES(3,2,'import',3,'2027-01-02 15:05:38.358714','2027-01-02 15:05:38.358714','2027-01-02 15:05:38.400192','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:38.400554');
INSERT INTO "batch_step_execution" VALUES(4,2,'export',4,'2027-01-02 15:05:38.629476','2027-01-02 15:05:38.629476','2027-01-02 15:05:38.692098','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:38.692402');
INSERT INTO "batch_step_execution" VALUES(5,2,'export',5,'2027-01-02 15:05:38.930401','2027-01-02 15:05:38.930401','2027-01-02 15:05:38.979918','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:38.980251');
INSERT INTO "batch_step_execution" VALUES(6,2,'export',6,'2027-01-02 15:05:39.126552','2027-01-02 15:05:39.126552','2027-01-02 15:05:39.189133','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:39.189473');
INSERT INTO "batch_step_execution" VALUES(7,2,'export',7,'2027-01-02 15:05:39.548883','2027-01-02 15:05:39.548883','2027-01-02 15:05:39.587045','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:39.587266');
INSERT INTO "batch_step_execution" VALUES(8,2,'export',8,'2027-01-02 15:05:39.721018','2027-01-02 15:05:39.721018','2027-01-02 15:05:39.768313','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:39.768561');
INSERT INTO "batch_step_execution" VALUES(9,2,'export',9,'2027-01-02 15:05:39.921401','2027-01-02 15:05:39.921401','2027-01-02 15:05:39.961994','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:39.962216');
INSERT INTO "batch_step_execution" VALUES(10,2,'load',10,'2027-01-02 15:05:40.114851','2027-01-02 15:05:40.114851','2027-01-02 15:05:40.138980','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:40.139204');
INSERT INTO "batch_step_execution" VALUES(11,2,'load',11,'2027-01-02 15:05:40.300555','2027-01-02 15:05:40.300555','2027-01-02 15:05:40.354028','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.

Traceback (most recent call last):
  File "batchmeta/engine/flow.py", line 151, in _execute
    body(state)
  File "batchmeta/engine/run.py", line 150, in <lambda>
    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())
                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/engine/chunks.py", line 117, in run
    self._chunks()
  File "batchmeta/engine/chunks.py", line 130, in _chunks
    self._session.check_stop()
  File "batchmeta/engine/session.py", line 76, in check_stop
    status = self.repository.status(self.execution.id)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/repository/orm_queries.py", line 32, in status
    status: str | None = compiled.get(JobExecution, "status", pk=execution_id)
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "batchmeta/models/compiled.py", line 25, in get
    cursor.execute(*_bound(model, {}, where, name))
  File "django/db/backends/utils.py", line 79, in execute
    return self._execute_with_wrappers(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django/db/backends/utils.py", line 92, in _execute_with_wrappers
    return executor(sql, params, many, context)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tests/release/office/storing.py", line 133, in execute
    raise errors.pop()
OSError: The disk is full.
','2027-01-02 15:05:40.354255');
CREATE TABLE "batch_step_execution_context" ("step_execution_id" bigint NOT NULL PRIMARY KEY REFERENCES "batch_step_execution" ("step_execution_id") DEFERRABLE INITIALLY DEFERRED, "short_context" varchar(2500) NOT NULL, "serialized_context" text NULL);
INSERT INTO "batch_step_execution_context" VALUES(1,'{"batchmeta.position":["java.util.Arrays$ArrayList",[83,7,["java.lang.Long",2737746943]]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":1.0,"batchmeta.row_counts":"step 1: 6 created, 0 updated, 0 unchanged"}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(2,'{"batchmeta.position":["java.util.Arrays$ArrayList",[72,6,["java.lang.Long",4076870722]]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a custom reader"}],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":2,"length":91,"checksum":1065200207,"path":"storage://default/batchmeta-exports/2-ce1d1aced3ca8b9cd868c8350c5681e0/articles.csv","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8-sig","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]],"header":["java.util.ArrayList",["sku","name"]]}],"header":["java.util.ArrayList",["sku","name"]]}]]],"batchmeta.outputs":["java.util.ArrayList",[["java.util.HashMap",{"file":"storage://default/batchmeta-exports/2-ce1d1aced3ca8b9cd868c8350c5681e0/articles.csv","size":91,"checksum":1065200207}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(3,'{"batchmeta.position":["java.util.Arrays$ArrayList",[3,["java.lang.Long",3296622543]]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a workbook","header line":1}],"batchmeta.progress":0.42857142857142855,"batchmeta.row_counts":"step 3: 2 created, 0 updated, 0 unchanged","batchmeta.field_names":["java.util.ArrayList",["tag","number"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(4,'{"batchmeta.position":["java.util.Arrays$ArrayList",[24,2,603411456]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a custom reader"}],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":4,"length":39,"checksum":1368006128,"path":"storage://default/batchmeta-exports/4-a5bd3b4b91ea77ccdcb5569e026cb623/articles.csv","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8-sig","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]],"header":["java.util.ArrayList",["sku","name"]]}],"header":["java.util.ArrayList",["sku","name"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(5,'{"batchmeta.position":["java.util.Arrays$ArrayList",[24,2,603411456]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a custom reader"}],"batchmeta.progress":1.0,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":5,"length":46,"checksum":443104042,"path":"storage://default/batchmeta-exports/5-d277e43663e5a4ebe4511e40de7f4f60/articles.xlsx","format":["java.util.HashMap",{"kind":"xlsx","json_columns":["java.util.ArrayList",[]],"header":["java.util.ArrayList",["sku","name"]]}],"header":["java.util.ArrayList",["sku","name"]],"rows":2}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(6,'{"batchmeta.position":["java.util.HashMap",{"order":"sku,id","key":["java.util.ArrayList",["A2",2]],"count":2}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a queryset","table":"shop_article","database":"default","ordering":"sku, id"}],"batchmeta.progress":0.3333333333333333,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":6,"length":36,"checksum":["java.lang.Long",3298233777],"path":"storage://default/batchmeta-exports/6-3290f2a560efec814226955e6413b822/articles.csv.gz","format":["java.util.HashMap",{"kind":"CSV","delimiter":",","encoding":"utf-8","escape_formulas":true,"null_value":"","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["sku","name"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(7,'{"batchmeta.position":["java.util.HashMap",{"order":"sku,id","key":["java.util.ArrayList",["A2",2]],"count":2}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a queryset","table":"shop_article","database":"default","ordering":"sku, id"}],"batchmeta.progress":0.3333333333333333,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":7,"length":68,"checksum":["java.lang.Long",3078958215],"path":"storage://default/batchmeta-exports/7-0883fdcac48bdb054839b2109933c3d7/articles.jsonl","format":["java.util.HashMap",{"kind":"JSON Lines"}]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(8,'{"batchmeta.position":["java.util.HashMap",{"order":"sku,id","key":["java.util.ArrayList",["A2",2]],"count":2}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a queryset","table":"shop_article","database":"default","ordering":"sku, id"}],"batchmeta.progress":0.3333333333333333,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":8,"length":448,"checksum":["java.lang.Long",3230873947],"path":"storage://default/batchmeta-exports/8-d4ea7206075772c9b8c445dd66ec874c/articles.parquet","format":["java.util.HashMap",{"kind":"Parquet","types":["java.util.HashMap",{}],"json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["sku","name"]]}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(9,'{"batchmeta.position":["java.util.HashMap",{"order":"sku,id","key":["java.util.ArrayList",["A2",2]],"count":2}],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a queryset","table":"shop_article","database":"default","ordering":"sku, id"}],"batchmeta.progress":0.3333333333333333,"batchmeta.files":["java.util.ArrayList",[["java.util.HashMap",{"execution":9,"length":46,"checksum":443104042,"path":"storage://default/batchmeta-exports/9-15255f99a1aa4c5010df12627c07127b/articles.xlsx","format":["java.util.HashMap",{"kind":"xlsx","json_columns":["java.util.ArrayList",[]]}],"header":["java.util.ArrayList",["sku","name"]],"rows":2}]]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(10,'{"batchmeta.position":["java.util.Arrays$ArrayList",[2,["java.lang.Long",3042825034]]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a Parquet file"}],"batchmeta.progress":0.3333333333333333,"batchmeta.row_counts":"step 10: 2 created, 0 updated, 0 unchanged","batchmeta.field_names":["java.util.ArrayList",["id","tag","number"]]}',NULL);
INSERT INTO "batch_step_execution_context" VALUES(11,'{"batchmeta.position":["java.util.Arrays$ArrayList",[23,3,["java.lang.Long",2808059826]]],"batchmeta.position_basis":["java.util.HashMap",{"kind":"a CSV file","header line":1}],"batchmeta.progress":0.48936170212765956,"batchmeta.row_counts":"step 11: 2 created, 0 updated, 0 unchanged","batchmeta.field_names":["java.util.ArrayList",["id","tag","number"]]}',NULL);
CREATE TABLE "batch_step_execution_seq" (id integer PRIMARY KEY AUTOINCREMENT);
INSERT INTO "batch_step_execution_seq" VALUES(11);
CREATE TABLE "batch_workers" ("id" varchar(100) NOT NULL PRIMARY KEY, "host" varchar(255) NOT NULL, "pid" integer NOT NULL, "version" varchar(50) NOT NULL, "threads" integer NOT NULL, "queues" text NOT NULL CHECK ((JSON_VALID("queues") OR "queues" IS NULL)), "types" text NOT NULL CHECK ((JSON_VALID("types") OR "types" IS NULL)), "started_at" datetime NOT NULL, "heartbeat_at" datetime NOT NULL, "expires_at" datetime NOT NULL, "stopping" bool DEFAULT 0 NOT NULL);
CREATE TABLE "django_admin_log" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "object_id" text NULL, "object_repr" varchar(200) NOT NULL, "action_flag" smallint unsigned NOT NULL CHECK ("action_flag" >= 0), "change_message" text NOT NULL, "content_type_id" integer NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "action_time" datetime NOT NULL);
INSERT INTO "django_admin_log" VALUES(1,'1','preview:import:shop.sale 1',1,'Launched',1,1,'2027-01-02 15:05:36.912184');
INSERT INTO "django_admin_log" VALUES(2,'2','preview:import:shop.sale 2',1,'Launched',1,1,'2027-01-02 15:05:37.147742');
INSERT INTO "django_admin_log" VALUES(3,'3','import:shop.sale 3',1,'Launched',1,1,'2027-01-02 15:05:37.415751');
INSERT INTO "django_admin_log" VALUES(4,'4','export:shop.article 4',1,'Launched',1,1,'2027-01-02 15:05:37.475684');
INSERT INTO "django_admin_log" VALUES(5,'5','preview:import:shop.sale 5',1,'Launched',1,1,'2027-01-02 15:05:38.055683');
INSERT INTO "django_admin_log" VALUES(6,'6','import:shop.sale 6',1,'Launched',1,1,'2027-01-02 15:05:38.266064');
INSERT INTO "django_admin_log" VALUES(7,'7','export:shop.article 7',1,'Launched',1,1,'2027-01-02 15:05:38.527736');
INSERT INTO "django_admin_log" VALUES(8,'8','export:shop.article 8',1,'Launched',1,1,'2027-01-02 15:05:38.841315');
INSERT INTO "django_admin_log" VALUES(9,'16','preview:import:shop.article 16',1,'Launched',1,1,'2027-01-02 15:05:40.797136');
INSERT INTO "django_admin_log" VALUES(10,'17','import:shop.article 17',1,'Launched',1,1,'2027-01-02 15:05:41.021635');
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
INSERT INTO "django_content_type" VALUES(1,'batchmeta','job');
INSERT INTO "django_content_type" VALUES(2,'batchmeta','jobinstance');
INSERT INTO "django_content_type" VALUES(3,'batchmeta','jobexecution');
INSERT INTO "django_content_type" VALUES(4,'batchmeta','jobparameter');
INSERT INTO "django_content_type" VALUES(5,'batchmeta','stepexecution');
INSERT INTO "django_content_type" VALUES(6,'batchmeta','stepexecutioncontext');
INSERT INTO "django_content_type" VALUES(7,'batchmeta','jobexecutioncontext');
INSERT INTO "django_content_type" VALUES(8,'batchmeta','skippeditem');
INSERT INTO "django_content_type" VALUES(9,'batchmeta','worker');
INSERT INTO "django_content_type" VALUES(10,'batchmeta','queue');
INSERT INTO "django_content_type" VALUES(11,'batchmeta','schedule');
INSERT INTO "django_content_type" VALUES(12,'batchmeta','overview');
INSERT INTO "django_content_type" VALUES(13,'batchmeta','catalogue');
INSERT INTO "django_content_type" VALUES(14,'batchmeta','label');
INSERT INTO "django_content_type" VALUES(15,'batchmeta','logline');
INSERT INTO "django_content_type" VALUES(16,'batchmeta','ratewindow');
INSERT INTO "django_content_type" VALUES(17,'batchmeta','deadline');
INSERT INTO "django_content_type" VALUES(18,'batchmeta','fanout');
INSERT INTO "django_content_type" VALUES(19,'batchmeta','child');
INSERT INTO "django_content_type" VALUES(20,'batchmeta','instancealias');
INSERT INTO "django_content_type" VALUES(21,'shop','sale');
INSERT INTO "django_content_type" VALUES(22,'shop','article');
INSERT INTO "django_content_type" VALUES(23,'admin','logentry');
INSERT INTO "django_content_type" VALUES(24,'auth','permission');
INSERT INTO "django_content_type" VALUES(25,'auth','group');
INSERT INTO "django_content_type" VALUES(26,'auth','user');
INSERT INTO "django_content_type" VALUES(27,'contenttypes','contenttype');
INSERT INTO "django_content_type" VALUES(28,'sessions','session');
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'contenttypes','0001_initial','2027-01-02 15:05:30.196562');
INSERT INTO "django_migrations" VALUES(2,'auth','0001_initial','2027-01-02 15:05:30.277765');
INSERT INTO "django_migrations" VALUES(3,'admin','0001_initial','2027-01-02 15:05:30.335742');
INSERT INTO "django_migrations" VALUES(4,'admin','0002_logentry_remove_auto_add','2027-01-02 15:05:30.386149');
INSERT INTO "django_migrations" VALUES(5,'admin','0003_logentry_add_action_flag_choices','2027-01-02 15:05:30.420902');
INSERT INTO "django_migrations" VALUES(6,'contenttypes','0002_remove_content_type_name','2027-01-02 15:05:30.484708');
INSERT INTO "django_migrations" VALUES(7,'auth','0002_alter_permission_name_max_length','2027-01-02 15:05:30.530986');
INSERT INTO "django_migrations" VALUES(8,'auth','0003_alter_user_email_max_length','2027-01-02 15:05:30.573403');
INSERT INTO "django_migrations" VALUES(9,'auth','0004_alter_user_username_opts','2027-01-02 15:05:30.598484');
INSERT INTO "django_migrations" VALUES(10,'auth','0005_alter_user_last_login_null','2027-01-02 15:05:30.653378');
INSERT INTO "django_migrations" VALUES(11,'auth','0006_require_contenttypes_0002','2027-01-02 15:05:30.664198');
INSERT INTO "django_migrations" VALUES(12,'auth','0007_alter_validators_add_error_messages','2027-01-02 15:05:30.690242');
INSERT INTO "django_migrations" VALUES(13,'auth','0008_alter_user_username_max_length','2027-01-02 15:05:30.710777');
INSERT INTO "django_migrations" VALUES(14,'auth','0009_alter_user_last_name_max_length','2027-01-02 15:05:30.729631');
INSERT INTO "django_migrations" VALUES(15,'auth','0010_alter_group_name_max_length','2027-01-02 15:05:30.756392');
INSERT INTO "django_migrations" VALUES(16,'auth','0011_update_proxy_permissions','2027-01-02 15:05:30.775743');
INSERT INTO "django_migrations" VALUES(17,'auth','0012_alter_user_first_name_max_length','2027-01-02 15:05:30.814486');
INSERT INTO "django_migrations" VALUES(18,'batchmeta','0001_initial','2027-01-02 15:05:31.034733');
INSERT INTO "django_migrations" VALUES(19,'batchmeta','0002_columns_and_indexes','2027-01-02 15:05:35.242777');
INSERT INTO "django_migrations" VALUES(20,'batchmeta','0003_tables','2027-01-02 15:05:35.411004');
INSERT INTO "django_migrations" VALUES(21,'sessions','0001_initial','2027-01-02 15:05:35.463840');
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
INSERT INTO "django_session" VALUES('0vgyvgb7n4ftpq6k22tnn1l0u5cwt49p','.eJxVjEEOwiAQRe_C2hAgMIBL956BDDMgVUOT0q6Md9cmXej2v_f-SyTc1pa2UZY0sTgLLU6_W0Z6lL4DvmO_zZLmvi5TlrsiDzrkdebyvBzu30HD0b41aPKWIBiDrDiSUdVGbbnmkIm085UUg6PATnuMUGxAMDZCKKC9M-L9AeNDN4I:1xk0fn:4ZKbK7RXs8kKH2tBUwJgQn3geteiuy8VVusEVBRiOoU','2027-01-16 15:05:35.823781');
CREATE TABLE "shop_article" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "sku" varchar(20) NOT NULL UNIQUE, "name" varchar(20) NOT NULL);
INSERT INTO "shop_article" VALUES(1,'A1','Crème 1');
INSERT INTO "shop_article" VALUES(2,'A2','Crème 2');
INSERT INTO "shop_article" VALUES(3,'A3','Crème 3');
INSERT INTO "shop_article" VALUES(4,'A4','Crème 4');
INSERT INTO "shop_article" VALUES(5,'A5','Crème 5');
INSERT INTO "shop_article" VALUES(6,'A6','Crème 6');
CREATE TABLE "shop_sale" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "tag" varchar(20) NOT NULL, "number" integer NOT NULL);
INSERT INTO "shop_sale" VALUES(1,'completed',1);
INSERT INTO "shop_sale" VALUES(2,'completed',2);
INSERT INTO "shop_sale" VALUES(3,'completed',3);
INSERT INTO "shop_sale" VALUES(4,'completed',4);
INSERT INTO "shop_sale" VALUES(5,'completed',5);
INSERT INTO "shop_sale" VALUES(6,'completed',6);
INSERT INTO "shop_sale" VALUES(7,'xlsx',1);
INSERT INTO "shop_sale" VALUES(8,'xlsx',2);
INSERT INTO "shop_sale" VALUES(9,'parquet',1);
INSERT INTO "shop_sale" VALUES(10,'parquet',2);
INSERT INTO "shop_sale" VALUES(11,'csv',1);
INSERT INTO "shop_sale" VALUES(12,'csv',2);
INSERT INTO "shop_sale" VALUES(13,'tick',0);
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE UNIQUE INDEX "auth_user_groups_user_id_group_id_94350c0c_uniq" ON "auth_user_groups" ("user_id", "group_id");
CREATE INDEX "auth_user_groups_user_id_6a12ed8b" ON "auth_user_groups" ("user_id");
CREATE INDEX "auth_user_groups_group_id_97559544" ON "auth_user_groups" ("group_id");
CREATE UNIQUE INDEX "auth_user_user_permissions_user_id_permission_id_14a6b632_uniq" ON "auth_user_user_permissions" ("user_id", "permission_id");
CREATE INDEX "auth_user_user_permissions_user_id_a95ead1b" ON "auth_user_user_permissions" ("user_id");
CREATE INDEX "auth_user_user_permissions_permission_id_1fbb5f2c" ON "auth_user_user_permissions" ("permission_id");
CREATE INDEX "django_admin_log_content_type_id_c4bce8eb" ON "django_admin_log" ("content_type_id");
CREATE INDEX "django_admin_log_user_id_c564eba6" ON "django_admin_log" ("user_id");
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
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
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',21);
INSERT INTO "sqlite_sequence" VALUES('django_admin_log',10);
INSERT INTO "sqlite_sequence" VALUES('django_content_type',28);
INSERT INTO "sqlite_sequence" VALUES('auth_permission',68);
INSERT INTO "sqlite_sequence" VALUES('auth_group',0);
INSERT INTO "sqlite_sequence" VALUES('auth_user',1);
INSERT INTO "sqlite_sequence" VALUES('shop_article',6);
INSERT INTO "sqlite_sequence" VALUES('batch_jobs',17);
INSERT INTO "sqlite_sequence" VALUES('batch_job_labels',11);
INSERT INTO "sqlite_sequence" VALUES('batch_instance_aliases',5);
INSERT INTO "sqlite_sequence" VALUES('batch_job_instance_seq',11);
INSERT INTO "sqlite_sequence" VALUES('batch_job_execution_seq',11);
INSERT INTO "sqlite_sequence" VALUES('batch_step_execution_seq',11);
INSERT INTO "sqlite_sequence" VALUES('shop_sale',13);
INSERT INTO "sqlite_sequence" VALUES('batch_deadlines',1);
COMMIT;
