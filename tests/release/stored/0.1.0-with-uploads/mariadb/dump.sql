SET foreign_key_checks = 0;
CREATE TABLE `batch_job_execution` (
  `job_execution_id` bigint(20) NOT NULL,
  `version` bigint(20) DEFAULT NULL,
  `job_instance_id` bigint(20) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `start_time` datetime(6) DEFAULT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `status` varchar(10) DEFAULT NULL,
  `exit_code` varchar(2500) DEFAULT NULL,
  `exit_message` varchar(2500) DEFAULT NULL,
  `last_updated` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`job_execution_id`),
  KEY `batch_job_execution_job_instance_id_c70baa9a_fk_batch_job` (`job_instance_id`),
  KEY `batch_job_exec_status` (`status`,`end_time`),
  KEY `batch_job_exec_created` (`create_time`),
  CONSTRAINT `batch_job_execution_job_instance_id_c70baa9a_fk_batch_job` FOREIGN KEY (`job_instance_id`) REFERENCES `batch_job_instance` (`job_instance_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_execution` VALUES (1,3,1,'2026-12-29 11:02:47.217138','2026-12-29 11:02:47.217138','2026-12-29 11:02:47.499552','COMPLETED','COMPLETED','','2026-12-29 11:02:47.500247');
INSERT INTO `batch_job_execution` VALUES (2,3,2,'2026-12-29 11:02:50.122088','2026-12-29 11:02:50.122088','2026-12-29 11:02:50.324993','FAILED','FAILED','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.p … \", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of in.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n','2026-12-29 11:02:50.325558');
INSERT INTO `batch_job_execution` VALUES (3,2,3,'2026-12-29 11:02:50.465342','2026-12-29 11:02:50.465342','2026-12-29 11:02:50.590978','FAILED','FAILED','StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line … \", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat record 5\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 52, in copy\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n','2026-12-29 11:02:50.594541');
INSERT INTO `batch_job_execution` VALUES (4,1,4,'2026-12-29 11:02:51.886817','2026-12-29 11:02:51.886817',NULL,'STARTED','UNKNOWN','','2026-12-29 11:02:51.999735');
INSERT INTO `batch_job_execution` VALUES (5,2,5,'2026-12-29 11:02:55.018585','2026-12-29 11:02:55.018585',NULL,'STARTED','UNKNOWN','','2026-12-29 11:02:55.124044');
INSERT INTO `batch_job_execution` VALUES (6,3,6,'2026-12-29 11:02:56.975001','2026-12-29 11:02:56.975001','2026-12-29 11:02:57.415273','COMPLETED','COMPLETED','','2026-12-29 11:02:57.416941');
INSERT INTO `batch_job_execution` VALUES (7,4,7,'2026-12-29 11:02:57.631158','2026-12-29 11:02:57.631158','2026-12-29 11:02:57.975784','STOPPED','STOPPED','JobCancelled: It stopped on request.','2026-12-29 11:02:57.977955');
INSERT INTO `batch_job_execution` VALUES (8,3,8,'2026-12-29 11:03:01.193854','2026-12-29 11:03:01.193854','2026-12-29 11:03:01.557305','FAILED','FAILED','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, e … ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n','2026-12-29 11:03:01.563725');
CREATE TABLE `batch_job_execution_context` (
  `job_execution_id` bigint(20) NOT NULL,
  `short_context` varchar(2500) NOT NULL,
  `serialized_context` longtext DEFAULT NULL,
  PRIMARY KEY (`job_execution_id`),
  CONSTRAINT `batch_job_execution__job_execution_id_b1eff8b8_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_execution_context` VALUES (1,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (2,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (3,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (4,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (5,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (6,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (7,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (8,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
CREATE TABLE `batch_job_execution_params` (
  `job_execution_id` bigint(20) NOT NULL,
  `parameter_name` varchar(100) NOT NULL,
  `parameter_type` varchar(100) NOT NULL,
  `parameter_value` varchar(2500) DEFAULT NULL,
  `identifying` char(1) NOT NULL,
  PRIMARY KEY (`job_execution_id`,`parameter_name`),
  CONSTRAINT `batch_job_execution__job_execution_id_c4785c7b_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_execution_params` VALUES (1,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO `batch_job_execution_params` VALUES (1,'file','java.lang.String','in.csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (1,'tag','java.lang.String','completed','Y');
INSERT INTO `batch_job_execution_params` VALUES (1,'token','java.lang.String','**********','N');
INSERT INTO `batch_job_execution_params` VALUES (2,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'file','java.lang.String','in.csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'tag','java.lang.String','failed','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'token','java.lang.String','**********','N');
INSERT INTO `batch_job_execution_params` VALUES (3,'run.id','java.lang.Long','1','Y');
INSERT INTO `batch_job_execution_params` VALUES (4,'run.id','java.lang.Long','1','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'file','java.lang.String','in.jsonl','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'tag','java.lang.String','running','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'token','java.lang.String','**********','N');
INSERT INTO `batch_job_execution_params` VALUES (6,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO `batch_job_execution_params` VALUES (6,'file','java.lang.String','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (6,'tag','java.lang.String','sent','Y');
INSERT INTO `batch_job_execution_params` VALUES (6,'token','java.lang.String','**********','N');
INSERT INTO `batch_job_execution_params` VALUES (7,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO `batch_job_execution_params` VALUES (7,'file','java.lang.String','in.csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (7,'tag','java.lang.String','stopped','Y');
INSERT INTO `batch_job_execution_params` VALUES (7,'token','java.lang.String','**********','N');
INSERT INTO `batch_job_execution_params` VALUES (8,'day','java.time.LocalDate','2026-01-31','Y');
INSERT INTO `batch_job_execution_params` VALUES (8,'file','java.lang.String','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (8,'tag','java.lang.String','uploaded','Y');
INSERT INTO `batch_job_execution_params` VALUES (8,'token','java.lang.String','**********','N');
CREATE TABLE `batch_job_execution_seq` (
  `next_not_cached_value` bigint(21) NOT NULL,
  `minimum_value` bigint(21) NOT NULL,
  `maximum_value` bigint(21) NOT NULL,
  `start_value` bigint(21) NOT NULL COMMENT 'start value when sequences is created or value if RESTART is used',
  `increment` bigint(21) NOT NULL COMMENT 'increment value',
  `cache_size` bigint(21) unsigned NOT NULL,
  `cycle_option` tinyint(1) unsigned NOT NULL COMMENT '0 if no cycles are allowed, 1 if the sequence should begin a new cycle when maximum_value is passed',
  `cycle_count` bigint(21) NOT NULL COMMENT 'How many cycles have been done'
) ENGINE=InnoDB SEQUENCE=1;
INSERT INTO `batch_job_execution_seq` VALUES (9,1,9223372036854775806,1,1,0,0,0);
CREATE TABLE `batch_job_instance` (
  `job_instance_id` bigint(20) NOT NULL,
  `version` bigint(20) DEFAULT NULL,
  `job_name` varchar(100) NOT NULL,
  `job_key` varchar(32) NOT NULL,
  PRIMARY KEY (`job_instance_id`),
  UNIQUE KEY `batch_job_inst_un` (`job_name`,`job_key`),
  KEY `batch_job_inst_name` (`job_name`,`job_instance_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_instance` VALUES (1,0,'load','ea4c4a756ebee812450d4069d72b852b');
INSERT INTO `batch_job_instance` VALUES (2,0,'load','b9c3c41efbf799ed867b57e07b9859c4');
INSERT INTO `batch_job_instance` VALUES (3,0,'copy','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO `batch_job_instance` VALUES (4,0,'parted','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO `batch_job_instance` VALUES (5,0,'load','d58812c6b68916ae0cb72e8ffc76222f');
INSERT INTO `batch_job_instance` VALUES (6,0,'load','ea80a1a414a89731795dfa7f9c3c1fe6');
INSERT INTO `batch_job_instance` VALUES (7,0,'load','5db6bd135ad1e39445ee4f9381adbbf0');
INSERT INTO `batch_job_instance` VALUES (8,0,'load','4d6fd602a6d26ef2fdef188460f0420c');
CREATE TABLE `batch_job_instance_seq` (
  `next_not_cached_value` bigint(21) NOT NULL,
  `minimum_value` bigint(21) NOT NULL,
  `maximum_value` bigint(21) NOT NULL,
  `start_value` bigint(21) NOT NULL COMMENT 'start value when sequences is created or value if RESTART is used',
  `increment` bigint(21) NOT NULL COMMENT 'increment value',
  `cache_size` bigint(21) unsigned NOT NULL,
  `cycle_option` tinyint(1) unsigned NOT NULL COMMENT '0 if no cycles are allowed, 1 if the sequence should begin a new cycle when maximum_value is passed',
  `cycle_count` bigint(21) NOT NULL COMMENT 'How many cycles have been done'
) ENGINE=InnoDB SEQUENCE=1;
INSERT INTO `batch_job_instance_seq` VALUES (9,1,9223372036854775806,1,1,0,0,0);
CREATE TABLE `batch_jobs` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `job_id` uuid NOT NULL,
  `root_job_id` uuid NOT NULL,
  `attempt_number` int(11) NOT NULL,
  `type` varchar(100) NOT NULL,
  `payload` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`payload`)),
  `secrets` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`secrets`)),
  `queue` varchar(100) NOT NULL,
  `priority` int(11) NOT NULL,
  `status` varchar(20) NOT NULL,
  `gate` varchar(10) NOT NULL,
  `queued_at` datetime(6) NOT NULL DEFAULT utc_timestamp(6),
  `not_before` datetime(6) DEFAULT NULL,
  `execution_time` datetime(6) DEFAULT NULL,
  `completion_time` datetime(6) DEFAULT NULL,
  `worker_id` varchar(100) DEFAULT NULL,
  `fencing_token` bigint(20) NOT NULL,
  `lease_expires_at` datetime(6) DEFAULT NULL,
  `failures` int(11) NOT NULL,
  `recoveries` int(11) NOT NULL,
  `idempotency_key` varchar(255) DEFAULT NULL,
  `concurrency_key` varchar(255) DEFAULT NULL,
  `if_active` varchar(10) NOT NULL,
  `scheduled_for` datetime(6) DEFAULT NULL,
  `run_id` bigint(20) DEFAULT NULL,
  `instance_key` varchar(32) DEFAULT NULL,
  `parent_id` bigint(20) DEFAULT NULL,
  `partition` varchar(100) NOT NULL,
  `result` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL CHECK (json_valid(`result`)),
  `progress` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL CHECK (json_valid(`progress`)),
  `error_type` varchar(255) NOT NULL,
  `error` longtext NOT NULL,
  `execution_id` bigint(20) DEFAULT NULL,
  `batch_jobs_idempotency` tinyint(1) GENERATED ALWAYS AS (if(`idempotency_key` is not null,1,NULL)) STORED INVISIBLE,
  `batch_jobs_key_holder` tinyint(1) GENERATED ALWAYS AS (if(`concurrency_key` is not null and `gate` = 'OPEN' and `status` in ('QUEUED','RETRY_PENDING','WAITING','RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  `batch_jobs_key_reject` tinyint(1) GENERATED ALWAYS AS (if(`if_active` = 'reject' and `status` in ('QUEUED','RETRY_PENDING','WAITING','RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  `batch_jobs_live_instance` tinyint(1) GENERATED ALWAYS AS (if(`instance_key` is not null and `status` in ('QUEUED','RETRY_PENDING','WAITING','RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  `status_in_67b4e9e0` tinyint(1) GENERATED ALWAYS AS (if(`status` in ('QUEUED','RETRY_PENDING'),1,NULL)) STORED INVISIBLE,
  `status_in_46e3465d` tinyint(1) GENERATED ALWAYS AS (if(`status` in ('RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  PRIMARY KEY (`id`),
  UNIQUE KEY `job_id` (`job_id`),
  UNIQUE KEY `batch_jobs_lineage` (`root_job_id`,`attempt_number`),
  UNIQUE KEY `batch_jobs_idempotency` (`idempotency_key`,`attempt_number`,`batch_jobs_idempotency`),
  UNIQUE KEY `batch_jobs_key_holder` (`concurrency_key`,`batch_jobs_key_holder`),
  UNIQUE KEY `batch_jobs_key_reject` (`concurrency_key`,`batch_jobs_key_reject`),
  UNIQUE KEY `batch_jobs_live_instance` (`instance_key`,`type`,`batch_jobs_live_instance`),
  KEY `batch_jobs_claim` (`gate`,`status_in_67b4e9e0`,`queue`,`priority` DESC,`queued_at`,`id`),
  KEY `batch_jobs_delayed` (`gate`,`status_in_67b4e9e0`,`not_before`),
  KEY `batch_jobs_key_line` (`gate`,`status_in_67b4e9e0`,`concurrency_key`,`priority` DESC,`queued_at`,`id`),
  KEY `batch_jobs_lease` (`status_in_46e3465d`,`lease_expires_at`,`id`),
  KEY `batch_jobs_key` (`concurrency_key`,`status`),
  KEY `batch_jobs_execution` (`execution_id`),
  KEY `batch_jobs_parent` (`parent_id`,`status`),
  KEY `batch_jobs_status` (`status`,`completion_time`),
  KEY `batch_jobs_type` (`type`,`status`,`completion_time`),
  KEY `batch_jobs_queued` (`queued_at`)
) ENGINE=InnoDB AUTO_INCREMENT=22 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_jobs` VALUES (1,'01a2c177-8c48-77f4-b392-51d9c2559a39','01a2c177-8c48-77f4-b392-51d9c2559a39',1,'load','{\"tag\": \"completed\", \"file\": \"in.csv\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:47.126752',NULL,'2026-12-29 11:02:47.162870','2026-12-29 11:02:47.516176','host:3cb94d15ce08',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea4c4a756ebee812450d4069d72b852b',NULL,'',NULL,'{\"done\": 7, \"total\": 7, \"message\": \"load\"}','','',1);
INSERT INTO `batch_jobs` VALUES (2,'01a2c177-97a6-711f-baad-09047d446edb','01a2c177-97a6-711f-baad-09047d446edb',1,'load','{\"tag\": \"failed\", \"file\": \"in.csv\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'FAILED','OPEN','2026-12-29 11:02:50.039133',NULL,'2026-12-29 11:02:50.071116','2026-12-29 11:02:50.339729','host:39e4a9448a7c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'b9c3c41efbf799ed867b57e07b9859c4',NULL,'',NULL,'{\"done\": 4, \"total\": 5, \"message\": \"load\"}','builtins.OSError','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of in.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n',2);
INSERT INTO `batch_jobs` VALUES (3,'01a2c177-992a-7236-bfd3-2b222732d589','01a2c177-992a-7236-bfd3-2b222732d589',1,'copy','{}','{}','default',0,'FAILED','OPEN','2026-12-29 11:02:50.413586',NULL,'2026-12-29 11:02:50.436294','2026-12-29 11:02:50.609192','host:f58e6446ca76',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{\"done\": 4, \"total\": 6, \"message\": \"copy\"}','builtins.OSError','StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat record 5\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 52, in copy\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n',3);
INSERT INTO `batch_jobs` VALUES (4,'01a2c177-9a2f-732b-8c70-be499f077d62','01a2c177-9a2f-732b-8c70-be499f077d62',1,'sell','{\"tag\": \"done\", \"number\": 1}','{}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:50.688477',NULL,'2026-12-29 11:02:51.438694','2026-12-29 11:02:51.557544','host:442f5086bd89',1,NULL,0,0,'sold',NULL,'wait',NULL,NULL,NULL,NULL,'','{\"sold\": 1}',NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (5,'01a2c177-9a49-72af-8aec-69bbb1b344bb','01a2c177-9a49-72af-8aec-69bbb1b344bb',1,'sell','{\"tag\": \"retried\", \"number\": 5}','{}','default',0,'FAILED','OPEN','2026-12-29 11:02:50.700443',NULL,'2026-12-29 11:02:51.626302','2026-12-29 11:02:51.711489','host:442f5086bd89',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'builtins.OSError','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/attempt.py\", line 79, in run\n    self.ending = self._perform()\n                  ^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 101, in _perform\n    ending = replace(self._call(self.definition, values), progress=self.controls.progress)\n                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in _call\n    result = self._timed(lambda: function(*contexts, **values))\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 131, in _timed\n    return work()\n           ^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in <lambda>\n    result = self._timed(lambda: function(*contexts, **values))\n                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 70, in sell\n    Sale.objects.create(**tagging(tag)({\"number\": number}))\n                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\n',NULL);
INSERT INTO `batch_jobs` VALUES (6,'01a2c177-9a4f-7142-b548-090393edfaa8','01a2c177-9a4f-7142-b548-090393edfaa8',1,'parted','{}','{}','slow',0,'WAITING','OPEN','2026-12-29 11:02:50.711129',NULL,'2026-12-29 11:02:51.793732',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{\"done\": 0, \"total\": 2, \"message\": \"halves\"}','','',4);
INSERT INTO `batch_jobs` VALUES (7,'01a2c177-9a5a-7051-8bae-0f45c68df6b6','01a2c177-9a5a-7051-8bae-0f45c68df6b6',1,'sell','{\"tag\": \"cancelled\", \"number\": 0}','{}','default',0,'CANCELLED','OPEN','2026-12-29 11:02:50.717067',NULL,NULL,'2026-12-29 11:02:50.772756',NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.JobCancelled','JobCancelled: It was cancelled while waiting.',NULL);
INSERT INTO `batch_jobs` VALUES (8,'01a2c177-9a9d-7106-a80f-1f30bba658ae','01a2c177-9a9d-7106-a80f-1f30bba658ae',1,'sell','{\"tag\": \"delayed\", \"number\": 0}','{}','default',0,'QUEUED','DELAYED','2026-12-29 11:02:50.787925','2026-12-29 11:03:50.782587',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (9,'01a2c177-9aa6-75b0-ba13-2fc8cace4a83','01a2c177-9aa6-75b0-ba13-2fc8cace4a83',1,'sell','{\"tag\": \"keyed\", \"number\": 1}','{}','slow',-1,'QUEUED','OPEN','2026-12-29 11:02:50.797865','2026-12-29 11:02:50.795762',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (10,'01a2c177-9ab3-72a7-9c37-1cfd03c9fe4e','01a2c177-9ab3-72a7-9c37-1cfd03c9fe4e',1,'sell','{\"tag\": \"keyed\", \"number\": 2}','{}','slow',-1,'QUEUED','BLOCKED','2026-12-29 11:02:50.815095','2026-12-29 11:02:50.806411',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (11,'01a2c177-9e52-70b4-a017-48a1abe87619','01a2c177-9a49-72af-8aec-69bbb1b344bb',2,'sell','{\"tag\": \"retried\", \"number\": 5}','{}','default',0,'RETRY_PENDING','DELAYED','2026-12-29 11:02:51.737618','2026-12-29 11:04:00.169386',NULL,NULL,NULL,1,NULL,1,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (12,'01a2c177-9ff9-767e-806a-3886f2afd30c','01a2c177-9ff9-767e-806a-3886f2afd30c',1,'half','{\"start\": 1}','{}','slow',0,'QUEUED','OPEN','2026-12-29 11:02:52.161621',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:0',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (13,'01a2c177-9ff9-767e-806a-3887ed3953f5','01a2c177-9ff9-767e-806a-3887ed3953f5',1,'half','{\"start\": 4}','{}','slow',0,'QUEUED','HELD','2026-12-29 11:02:52.161621',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:1',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (14,'01a2c177-aa6f-723b-b40e-2560cd78703c','01a2c177-aa6f-723b-b40e-2560cd78703c',1,'load','{\"tag\": \"queued\", \"file\": \"in.csv\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'QUEUED','OPEN','2026-12-29 11:02:54.869912',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'912a226b00c9f958e02b0c1cce366b22',NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (15,'01a2c177-aacc-7145-bfe1-00d23340debc','01a2c177-aacc-7145-bfe1-00d23340debc',1,'load','{\"tag\": \"running\", \"file\": \"in.jsonl\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'RUNNING','OPEN','2026-12-29 11:02:54.934676',NULL,'2026-12-29 11:02:54.967999',NULL,'host:a9569e717093',1,'2026-12-29 12:02:54.967999',0,0,NULL,NULL,'wait',NULL,NULL,'d58812c6b68916ae0cb72e8ffc76222f',NULL,'',NULL,NULL,'','',5);
INSERT INTO `batch_jobs` VALUES (16,'01a2c177-b25c-76b1-b7f2-f3fef2e0f350','01a2c177-b25c-76b1-b7f2-f3fef2e0f350',1,'load','{\"tag\": \"sent\", \"file\": \"storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:56.873482',NULL,'2026-12-29 11:02:56.914084','2026-12-29 11:02:57.447110','host:c181123326fc',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea80a1a414a89731795dfa7f9c3c1fe6',NULL,'',NULL,'{\"done\": 7, \"total\": 7, \"message\": \"load\"}','','',6);
INSERT INTO `batch_jobs` VALUES (17,'01a2c177-b506-7235-89d2-bfc36c4e0bc6','01a2c177-b506-7235-89d2-bfc36c4e0bc6',1,'load','{\"tag\": \"stopped\", \"file\": \"in.csv\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'CANCELLED','OPEN','2026-12-29 11:02:57.560219',NULL,'2026-12-29 11:02:57.591098','2026-12-29 11:02:58.006962','host:31cd2efb6cf6',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5db6bd135ad1e39445ee4f9381adbbf0',NULL,'',NULL,'{\"done\": 2, \"total\": 4, \"message\": \"load\"}','batchmeta.exceptions.JobCancelled','JobCancelled: It stopped on request.',7);
INSERT INTO `batch_jobs` VALUES (18,'01a2c177-c26f-7342-b8b8-daa06644ba18','01a2c177-c26f-7342-b8b8-daa06644ba18',1,'load','{\"tag\": \"uploaded\", \"file\": \"storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\", \"day\": \"2026-01-31\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'FAILED','OPEN','2026-12-29 11:03:01.013975',NULL,'2026-12-29 11:03:01.067293','2026-12-29 11:03:01.579982','host:32334df0a528',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'4d6fd602a6d26ef2fdef188460f0420c',NULL,'',NULL,'{\"done\": 4, \"total\": 5, \"message\": \"load\"}','builtins.OSError','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n',8);
INSERT INTO `batch_jobs` VALUES (19,'01a2c177-c51f-740a-bdba-b012e7b7601d','01a2c177-c51f-740a-bdba-b012e7b7601d',1,'note','{\"tag\": \"postponed\", \"number\": 5}','{}','later',0,'INTERRUPTED','OPEN','2026-12-29 11:03:01.667614',NULL,'2026-12-29 11:03:02.062338','2026-12-29 11:03:02.104613','host:1cc09e6f3ec7',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/attempt.py\", line 79, in run\n    self.ending = self._perform()\n                  ^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 98, in _perform\n    return self._call(self.definition, values)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in _call\n    result = self._timed(lambda: function(*contexts, **values))\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 131, in _timed\n    return work()\n           ^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in <lambda>\n    result = self._timed(lambda: function(*contexts, **values))\n                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 78, in note\n    raise RetryLater(60)\nbatchmeta.exceptions.RetryLater: Postponed for 60 s.\n',NULL);
INSERT INTO `batch_jobs` VALUES (20,'01a2c177-c6f2-7298-8427-508af543bff5','01a2c177-c51f-740a-bdba-b012e7b7601d',2,'note','{\"tag\": \"postponed\", \"number\": 5}','{}','later',0,'RETRY_PENDING','DELAYED','2026-12-29 11:03:01.667614','2026-12-29 11:04:02.129145',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (21,'01a2c177-cd50-72b9-8034-d3725b0e888a','01a2c177-cd50-72b9-8034-d3725b0e888a',1,'sell','{\"tag\": \"unwanted\", \"number\": 5}','{}','later',0,'CANCEL_REQUESTED','OPEN','2026-12-29 11:03:03.795317',NULL,'2026-12-29 11:03:04.111467',NULL,'host:49ec075afdb4',1,'2026-12-29 12:03:04.111467',0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
CREATE TABLE `batch_queues` (
  `name` varchar(100) NOT NULL,
  `paused_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_queues` VALUES ('slow','2026-12-29 11:02:52.063300');
CREATE TABLE `batch_schedules` (
  `key` varchar(32) NOT NULL,
  `type` varchar(100) NOT NULL,
  `next_tick` datetime(6) NOT NULL,
  `last_tick` datetime(6) DEFAULT NULL,
  `last_job_id` uuid DEFAULT NULL,
  PRIMARY KEY (`key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_schedules` VALUES ('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL);
CREATE TABLE `batch_skipped_items` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `phase` varchar(10) NOT NULL,
  `source` longtext NOT NULL,
  `line` bigint(20) NOT NULL,
  `item` longtext NOT NULL,
  `error` longtext NOT NULL,
  `step_execution_id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_skipped_step` (`step_execution_id`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_skipped_items` VALUES (1,'write','in.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',2);
INSERT INTO `batch_skipped_items` VALUES (2,'write','in.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',4);
INSERT INTO `batch_skipped_items` VALUES (3,'write','in.jsonl',2,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',8);
INSERT INTO `batch_skipped_items` VALUES (4,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',10);
INSERT INTO `batch_skipped_items` VALUES (5,'write','in.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',12);
INSERT INTO `batch_skipped_items` VALUES (6,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',14);
CREATE TABLE `batch_step_execution` (
  `step_execution_id` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL,
  `step_name` varchar(100) NOT NULL,
  `job_execution_id` bigint(20) NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `start_time` datetime(6) DEFAULT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `status` varchar(10) DEFAULT NULL,
  `commit_count` bigint(20) DEFAULT NULL,
  `read_count` bigint(20) DEFAULT NULL,
  `filter_count` bigint(20) DEFAULT NULL,
  `write_count` bigint(20) DEFAULT NULL,
  `read_skip_count` bigint(20) DEFAULT NULL,
  `write_skip_count` bigint(20) DEFAULT NULL,
  `process_skip_count` bigint(20) DEFAULT NULL,
  `rollback_count` bigint(20) DEFAULT NULL,
  `exit_code` varchar(2500) DEFAULT NULL,
  `exit_message` varchar(2500) DEFAULT NULL,
  `last_updated` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`step_execution_id`),
  KEY `batch_step_execution_job_execution_id_3a4ba9c9_fk_batch_job` (`job_execution_id`),
  CONSTRAINT `batch_step_execution_job_execution_id_3a4ba9c9_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_step_execution` VALUES (1,1,'prepare',1,'2026-12-29 11:02:47.321598','2026-12-29 11:02:47.321598','2026-12-29 11:02:47.336474','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:47.336622');
INSERT INTO `batch_step_execution` VALUES (2,5,'load',1,'2026-12-29 11:02:47.368243','2026-12-29 11:02:47.368243','2026-12-29 11:02:47.466035','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:02:47.466131');
INSERT INTO `batch_step_execution` VALUES (3,1,'prepare',2,'2026-12-29 11:02:50.199976','2026-12-29 11:02:50.199976','2026-12-29 11:02:50.214258','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:50.214530');
INSERT INTO `batch_step_execution` VALUES (4,3,'load',2,'2026-12-29 11:02:50.237808','2026-12-29 11:02:50.237808','2026-12-29 11:02:50.305238','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of in.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of in.csv\n','2026-12-29 11:02:50.307309');
INSERT INTO `batch_step_execution` VALUES (5,3,'copy',3,'2026-12-29 11:02:50.516567','2026-12-29 11:02:50.516567','2026-12-29 11:02:50.576124','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat record 5\n','2026-12-29 11:02:50.576702');
INSERT INTO `batch_step_execution` VALUES (6,1,'halves',4,'2026-12-29 11:02:52.022013','2026-12-29 11:02:52.022013',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-29 11:02:52.108948');
INSERT INTO `batch_step_execution` VALUES (7,1,'prepare',5,'2026-12-29 11:02:55.087403','2026-12-29 11:02:55.087403','2026-12-29 11:02:55.100629','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:55.100820');
INSERT INTO `batch_step_execution` VALUES (8,2,'load',5,'2026-12-29 11:02:55.130606','2026-12-29 11:02:55.130606',NULL,'STARTED',2,4,0,3,0,1,0,0,'EXECUTING','','2026-12-29 11:02:55.152249');
INSERT INTO `batch_step_execution` VALUES (9,1,'prepare',6,'2026-12-29 11:02:57.084659','2026-12-29 11:02:57.084659','2026-12-29 11:02:57.118840','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:57.119092');
INSERT INTO `batch_step_execution` VALUES (10,5,'load',6,'2026-12-29 11:02:57.177510','2026-12-29 11:02:57.177510','2026-12-29 11:02:57.370845','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:02:57.370969');
INSERT INTO `batch_step_execution` VALUES (11,1,'prepare',7,'2026-12-29 11:02:57.727739','2026-12-29 11:02:57.727739','2026-12-29 11:02:57.749394','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:57.749538');
INSERT INTO `batch_step_execution` VALUES (12,2,'load',7,'2026-12-29 11:02:57.787754','2026-12-29 11:02:57.787754','2026-12-29 11:02:57.941359','STOPPED',1,2,0,1,0,1,0,0,'STOPPED','','2026-12-29 11:02:57.943998');
INSERT INTO `batch_step_execution` VALUES (13,1,'prepare',8,'2026-12-29 11:03:01.305470','2026-12-29 11:03:01.305470','2026-12-29 11:03:01.328783','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:03:01.328965');
INSERT INTO `batch_step_execution` VALUES (14,3,'load',8,'2026-12-29 11:03:01.381879','2026-12-29 11:03:01.381879','2026-12-29 11:03:01.517721','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \" … \", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\n','2026-12-29 11:03:01.524451');
CREATE TABLE `batch_step_execution_context` (
  `step_execution_id` bigint(20) NOT NULL,
  `short_context` varchar(2500) NOT NULL,
  `serialized_context` longtext DEFAULT NULL,
  PRIMARY KEY (`step_execution_id`),
  CONSTRAINT `batch_step_execution_step_execution_id_95a2584b_fk_batch_ste` FOREIGN KEY (`step_execution_id`) REFERENCES `batch_step_execution` (`step_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_step_execution_context` VALUES (1,'{}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (2,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[23,8,693068974]],\"batchmeta.progress\":1.0,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":2,\"length\":90,\"checksum\":[\"java.lang.Long\",2230787696],\"header\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (3,'{}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (4,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[17,5,1464069192]],\"batchmeta.progress\":0.7391304347826086,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":4,\"length\":42,\"checksum\":[\"java.lang.Long\",3510507930],\"header\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (5,'{\"batchmeta.position\":[\"java.util.HashMap\",{\"order\":\"number,id\",\"key\":[\"java.util.ArrayList\",[4,4]],\"count\":4}],\"batchmeta.progress\":0.6666666666666666}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (6,'{\"batchmeta.split\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"name\":\"halves:0\",\"body\":\"half\",\"payload\":[\"java.util.HashMap\",{\"start\":1}]}],[\"java.util.HashMap\",{\"name\":\"halves:1\",\"body\":\"half\",\"payload\":[\"java.util.HashMap\",{\"start\":4}]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (7,'{}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (8,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[66,4,522261873]],\"batchmeta.progress\":0.5789473684210527,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":8,\"length\":45,\"checksum\":[\"java.lang.Long\",4026055382],\"header\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (9,'{}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (10,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[23,8,693068974]],\"batchmeta.progress\":1.0,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":10,\"length\":60,\"checksum\":[\"java.lang.Long\",3181066498],\"header\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (11,'{}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (12,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[13,3,1743683443]],\"batchmeta.progress\":0.5652173913043478,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":12,\"length\":23,\"checksum\":[\"java.lang.Long\",3441113292],\"header\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (13,'{}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (14,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[17,5,1464069192]],\"batchmeta.progress\":0.7391304347826086,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":14,\"length\":48,\"checksum\":[\"java.lang.Long\",3342074682],\"header\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}]]]}',NULL);
CREATE TABLE `batch_step_execution_seq` (
  `next_not_cached_value` bigint(21) NOT NULL,
  `minimum_value` bigint(21) NOT NULL,
  `maximum_value` bigint(21) NOT NULL,
  `start_value` bigint(21) NOT NULL COMMENT 'start value when sequences is created or value if RESTART is used',
  `increment` bigint(21) NOT NULL COMMENT 'increment value',
  `cache_size` bigint(21) unsigned NOT NULL,
  `cycle_option` tinyint(1) unsigned NOT NULL COMMENT '0 if no cycles are allowed, 1 if the sequence should begin a new cycle when maximum_value is passed',
  `cycle_count` bigint(21) NOT NULL COMMENT 'How many cycles have been done'
) ENGINE=InnoDB SEQUENCE=1;
INSERT INTO `batch_step_execution_seq` VALUES (15,1,9223372036854775806,1,1,0,0,0);
CREATE TABLE `batch_workers` (
  `id` varchar(100) NOT NULL,
  `host` varchar(255) NOT NULL,
  `pid` int(11) NOT NULL,
  `version` varchar(50) NOT NULL,
  `threads` int(11) NOT NULL,
  `queues` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`queues`)),
  `types` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`types`)),
  `started_at` datetime(6) NOT NULL,
  `heartbeat_at` datetime(6) NOT NULL,
  `expires_at` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_workers` VALUES ('host:49ec075afdb4','host',6548,'0.1.0',1,'[\"later\"]','[\"copy\", \"export\", \"fan_out\", \"half\", \"load\", \"load_table\", \"note\", \"parted\", \"sell\", \"stock\", \"write_one\"]','2026-12-29 11:03:04.069204','2026-12-29 11:03:04.069204','2026-12-29 11:03:34.069204');
CREATE TABLE `django_migrations` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `app` varchar(255) NOT NULL,
  `name` varchar(255) NOT NULL,
  `applied` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `django_migrations` VALUES (1,'batchmeta','0001_initial','2026-12-29 11:02:47.061063');
CREATE TABLE `shop_sale` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `tag` varchar(20) NOT NULL,
  `number` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=28 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shop_sale` VALUES (1,'completed',1);
INSERT INTO `shop_sale` VALUES (2,'completed',2);
INSERT INTO `shop_sale` VALUES (3,'completed',3);
INSERT INTO `shop_sale` VALUES (4,'completed',4);
INSERT INTO `shop_sale` VALUES (5,'completed',5);
INSERT INTO `shop_sale` VALUES (6,'completed',6);
INSERT INTO `shop_sale` VALUES (7,'failed',1);
INSERT INTO `shop_sale` VALUES (8,'failed',2);
INSERT INTO `shop_sale` VALUES (9,'failed',3);
INSERT INTO `shop_sale` VALUES (10,'copied',1);
INSERT INTO `shop_sale` VALUES (11,'copied',2);
INSERT INTO `shop_sale` VALUES (12,'copied',3);
INSERT INTO `shop_sale` VALUES (13,'copied',4);
INSERT INTO `shop_sale` VALUES (14,'done',1);
INSERT INTO `shop_sale` VALUES (15,'running',1);
INSERT INTO `shop_sale` VALUES (16,'running',2);
INSERT INTO `shop_sale` VALUES (17,'running',3);
INSERT INTO `shop_sale` VALUES (18,'sent',1);
INSERT INTO `shop_sale` VALUES (19,'sent',2);
INSERT INTO `shop_sale` VALUES (20,'sent',3);
INSERT INTO `shop_sale` VALUES (21,'sent',4);
INSERT INTO `shop_sale` VALUES (22,'sent',5);
INSERT INTO `shop_sale` VALUES (23,'sent',6);
INSERT INTO `shop_sale` VALUES (24,'stopped',1);
INSERT INTO `shop_sale` VALUES (25,'uploaded',1);
INSERT INTO `shop_sale` VALUES (26,'uploaded',2);
INSERT INTO `shop_sale` VALUES (27,'uploaded',3);
SET foreign_key_checks = 1;
