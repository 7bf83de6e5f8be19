SET foreign_key_checks = 0;
CREATE TABLE `batch_job_execution` (
  `job_execution_id` bigint NOT NULL,
  `version` bigint DEFAULT NULL,
  `job_instance_id` bigint NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `start_time` datetime(6) DEFAULT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `status` varchar(10) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `exit_code` varchar(2500) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `exit_message` varchar(2500) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `last_updated` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`job_execution_id`),
  KEY `batch_job_execution_job_instance_id_c70baa9a_fk_batch_job` (`job_instance_id`),
  KEY `batch_job_exec_status` (`status`,`end_time`),
  KEY `batch_job_exec_created` (`create_time`),
  CONSTRAINT `batch_job_execution_job_instance_id_c70baa9a_fk_batch_job` FOREIGN KEY (`job_instance_id`) REFERENCES `batch_job_instance` (`job_instance_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_job_execution` VALUES (1,3,1,'2026-12-29 11:02:30.511203','2026-12-29 11:02:30.511203','2026-12-29 11:02:30.684256','COMPLETED','COMPLETED','','2026-12-29 11:02:30.684808');
INSERT INTO `batch_job_execution` VALUES (2,3,2,'2026-12-29 11:02:31.718548','2026-12-29 11:02:31.718548','2026-12-29 11:02:31.843004','FAILED','FAILED','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.p … \", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of in.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n','2026-12-29 11:02:31.844853');
INSERT INTO `batch_job_execution` VALUES (3,2,3,'2026-12-29 11:02:31.968785','2026-12-29 11:02:31.968785','2026-12-29 11:02:32.060975','FAILED','FAILED','StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line … \", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat record 5\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 52, in copy\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n','2026-12-29 11:02:32.061707');
INSERT INTO `batch_job_execution` VALUES (4,1,4,'2026-12-29 11:02:32.314821','2026-12-29 11:02:32.314821',NULL,'STARTED','UNKNOWN','','2026-12-29 11:02:32.326798');
INSERT INTO `batch_job_execution` VALUES (5,2,5,'2026-12-29 11:02:33.326442','2026-12-29 11:02:33.326442',NULL,'STARTED','UNKNOWN','','2026-12-29 11:02:33.380447');
INSERT INTO `batch_job_execution` VALUES (6,3,6,'2026-12-29 11:02:34.299869','2026-12-29 11:02:34.299869','2026-12-29 11:02:34.426224','COMPLETED','COMPLETED','','2026-12-29 11:02:34.426665');
INSERT INTO `batch_job_execution` VALUES (7,4,7,'2026-12-29 11:02:34.481184','2026-12-29 11:02:34.481184','2026-12-29 11:02:34.575267','STOPPED','STOPPED','JobCancelled: It stopped on request.','2026-12-29 11:02:34.575978');
INSERT INTO `batch_job_execution` VALUES (8,3,8,'2026-12-29 11:02:35.511346','2026-12-29 11:02:35.511346','2026-12-29 11:02:35.593754','FAILED','FAILED','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, e … ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n','2026-12-29 11:02:35.603548');
CREATE TABLE `batch_job_execution_context` (
  `job_execution_id` bigint NOT NULL,
  `short_context` varchar(2500) COLLATE utf8mb4_0900_bin NOT NULL,
  `serialized_context` longtext COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`job_execution_id`),
  CONSTRAINT `batch_job_execution__job_execution_id_b1eff8b8_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_job_execution_context` VALUES (1,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (2,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (3,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (4,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (5,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (6,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (7,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (8,'{\"when\":[\"java.time.OffsetDateTime\",\"2026-01-31T12:00:00.000001+00:00\"],\"price\":[\"java.math.BigDecimal\",\"1.10\"],\"nested\":[\"java.util.ArrayList\",[[\"java.util.UUID\",\"00000000-0000-0000-0000-000000000007\"],[\"java.util.HashMap\",{\"large\":[\"java.math.BigInteger\",1180591620717411303424]}],[\"java.util.Arrays$ArrayList\",[[\"java.util.HashMap\",{\"@batchmeta\":\"[B\",\"value\":\"AA==\"}],[\"java.util.HashSet\",[1]]]]]]}',NULL);
CREATE TABLE `batch_job_execution_params` (
  `job_execution_id` bigint NOT NULL,
  `parameter_name` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `parameter_type` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `parameter_value` varchar(2500) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `identifying` char(1) COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`job_execution_id`,`parameter_name`),
  CONSTRAINT `batch_job_execution__job_execution_id_c4785c7b_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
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
  `id` bigint NOT NULL,
  `unique_key` char(1) NOT NULL,
  UNIQUE KEY `unique_key_un` (`unique_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO `batch_job_execution_seq` VALUES (8,'0');
CREATE TABLE `batch_job_instance` (
  `job_instance_id` bigint NOT NULL,
  `version` bigint DEFAULT NULL,
  `job_name` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `job_key` varchar(32) COLLATE utf8mb4_0900_bin NOT NULL,
  PRIMARY KEY (`job_instance_id`),
  UNIQUE KEY `batch_job_inst_un` (`job_name`,`job_key`),
  KEY `batch_job_inst_name` (`job_name`,`job_instance_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_job_instance` VALUES (1,0,'load','ea4c4a756ebee812450d4069d72b852b');
INSERT INTO `batch_job_instance` VALUES (2,0,'load','b9c3c41efbf799ed867b57e07b9859c4');
INSERT INTO `batch_job_instance` VALUES (3,0,'copy','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO `batch_job_instance` VALUES (4,0,'parted','c10c24e08259063ee40f28b6aa617f12');
INSERT INTO `batch_job_instance` VALUES (5,0,'load','d58812c6b68916ae0cb72e8ffc76222f');
INSERT INTO `batch_job_instance` VALUES (6,0,'load','ea80a1a414a89731795dfa7f9c3c1fe6');
INSERT INTO `batch_job_instance` VALUES (7,0,'load','5db6bd135ad1e39445ee4f9381adbbf0');
INSERT INTO `batch_job_instance` VALUES (8,0,'load','4d6fd602a6d26ef2fdef188460f0420c');
CREATE TABLE `batch_job_instance_seq` (
  `id` bigint NOT NULL,
  `unique_key` char(1) NOT NULL,
  UNIQUE KEY `unique_key_un` (`unique_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO `batch_job_instance_seq` VALUES (8,'0');
CREATE TABLE `batch_jobs` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `job_id` char(32) COLLATE utf8mb4_0900_bin NOT NULL,
  `root_job_id` char(32) COLLATE utf8mb4_0900_bin NOT NULL,
  `attempt_number` int NOT NULL,
  `type` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `payload` json NOT NULL,
  `secrets` json NOT NULL,
  `queue` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `priority` int NOT NULL,
  `status` varchar(20) COLLATE utf8mb4_0900_bin NOT NULL,
  `gate` varchar(10) COLLATE utf8mb4_0900_bin NOT NULL,
  `queued_at` datetime(6) NOT NULL DEFAULT (utc_timestamp(6)),
  `not_before` datetime(6) DEFAULT NULL,
  `execution_time` datetime(6) DEFAULT NULL,
  `completion_time` datetime(6) DEFAULT NULL,
  `worker_id` varchar(100) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `fencing_token` bigint NOT NULL,
  `lease_expires_at` datetime(6) DEFAULT NULL,
  `failures` int NOT NULL,
  `recoveries` int NOT NULL,
  `idempotency_key` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `concurrency_key` varchar(255) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `if_active` varchar(10) COLLATE utf8mb4_0900_bin NOT NULL,
  `scheduled_for` datetime(6) DEFAULT NULL,
  `run_id` bigint DEFAULT NULL,
  `instance_key` varchar(32) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `parent_id` bigint DEFAULT NULL,
  `partition` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `result` json DEFAULT NULL,
  `progress` json DEFAULT NULL,
  `error_type` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `error` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `execution_id` bigint DEFAULT NULL,
  `batch_jobs_idempotency` tinyint(1) GENERATED ALWAYS AS (if((`idempotency_key` is not null),1,NULL)) STORED /*!80023 INVISIBLE */,
  `batch_jobs_key_holder` tinyint(1) GENERATED ALWAYS AS (if(((`concurrency_key` is not null) and (`gate` = _utf8mb4'OPEN') and (`status` in (_utf8mb4'QUEUED',_utf8mb4'RETRY_PENDING',_utf8mb4'WAITING',_utf8mb4'RUNNING',_utf8mb4'CANCEL_REQUESTED'))),1,NULL)) STORED /*!80023 INVISIBLE */,
  `batch_jobs_key_reject` tinyint(1) GENERATED ALWAYS AS (if(((`if_active` = _utf8mb4'reject') and (`status` in (_utf8mb4'QUEUED',_utf8mb4'RETRY_PENDING',_utf8mb4'WAITING',_utf8mb4'RUNNING',_utf8mb4'CANCEL_REQUESTED'))),1,NULL)) STORED /*!80023 INVISIBLE */,
  `batch_jobs_live_instance` tinyint(1) GENERATED ALWAYS AS (if(((`instance_key` is not null) and (`status` in (_utf8mb4'QUEUED',_utf8mb4'RETRY_PENDING',_utf8mb4'WAITING',_utf8mb4'RUNNING',_utf8mb4'CANCEL_REQUESTED'))),1,NULL)) STORED /*!80023 INVISIBLE */,
  `status_in_67b4e9e0` tinyint(1) GENERATED ALWAYS AS (if((`status` in (_utf8mb4'QUEUED',_utf8mb4'RETRY_PENDING')),1,NULL)) STORED /*!80023 INVISIBLE */,
  `status_in_46e3465d` tinyint(1) GENERATED ALWAYS AS (if((`status` in (_utf8mb4'RUNNING',_utf8mb4'CANCEL_REQUESTED')),1,NULL)) STORED /*!80023 INVISIBLE */,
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
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=22 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_jobs` VALUES (1,'01a2c1774b257424926d6c33e1a507cf','01a2c1774b257424926d6c33e1a507cf',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"completed\", \"file\": \"in.csv\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:30.450363',NULL,'2026-12-29 11:02:30.476443','2026-12-29 11:02:30.688390','host:f2864d3cea9e',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea4c4a756ebee812450d4069d72b852b',NULL,'',NULL,'{\"done\": 7, \"total\": 7, \"message\": \"load\"}','','',1);
INSERT INTO `batch_jobs` VALUES (2,'01a2c1774ff7756fa0696ec2020250ae','01a2c1774ff7756fa0696ec2020250ae',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"failed\", \"file\": \"in.csv\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'FAILED','OPEN','2026-12-29 11:02:31.677724',NULL,'2026-12-29 11:02:31.688058','2026-12-29 11:02:31.854832','host:bbd9c3e9b35a',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'b9c3c41efbf799ed867b57e07b9859c4',NULL,'',NULL,'{\"done\": 4, \"total\": 5, \"message\": \"load\"}','builtins.OSError','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of in.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of in.csv)\n',2);
INSERT INTO `batch_jobs` VALUES (3,'01a2c17750e870b181527ae2d3cad89d','01a2c17750e870b181527ae2d3cad89d',1,'copy','{}','{}','default',0,'FAILED','OPEN','2026-12-29 11:02:31.913779',NULL,'2026-12-29 11:02:31.938527','2026-12-29 11:02:32.070989','host:e1dd10c6ac8a',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{\"done\": 4, \"total\": 6, \"message\": \"copy\"}','builtins.OSError','StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat record 5\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 52, in copy\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'copy\' failed: OSError: The disk is full. (at record 5)\n',3);
INSERT INTO `batch_jobs` VALUES (4,'01a2c177519972d994442219173e98dd','01a2c177519972d994442219173e98dd',1,'sell','{\"tag\": \"done\", \"number\": 1}','{}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:32.096044',NULL,'2026-12-29 11:02:32.257588','2026-12-29 11:02:32.279137','host:5eab31dc1e15',1,NULL,0,0,'sold',NULL,'wait',NULL,NULL,NULL,NULL,'','{\"sold\": 1}',NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (5,'01a2c17751a2708d85605f339e09767b','01a2c17751a2708d85605f339e09767b',1,'sell','{\"tag\": \"retried\", \"number\": 5}','{}','default',0,'FAILED','OPEN','2026-12-29 11:02:32.099098',NULL,'2026-12-29 11:02:32.282643','2026-12-29 11:02:32.289609','host:5eab31dc1e15',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'builtins.OSError','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/attempt.py\", line 79, in run\n    self.ending = self._perform()\n                  ^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 101, in _perform\n    ending = replace(self._call(self.definition, values), progress=self.controls.progress)\n                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in _call\n    result = self._timed(lambda: function(*contexts, **values))\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 131, in _timed\n    return work()\n           ^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in <lambda>\n    result = self._timed(lambda: function(*contexts, **values))\n                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 70, in sell\n    Sale.objects.create(**tagging(tag)({\"number\": number}))\n                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\n',NULL);
INSERT INTO `batch_jobs` VALUES (6,'01a2c17751a47420ba5cc6da61a3c8a7','01a2c17751a47420ba5cc6da61a3c8a7',1,'parted','{}','{}','slow',0,'WAITING','OPEN','2026-12-29 11:02:32.101250',NULL,'2026-12-29 11:02:32.304388',NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c10c24e08259063ee40f28b6aa617f12',NULL,'',NULL,'{\"done\": 0, \"total\": 2, \"message\": \"halves\"}','','',4);
INSERT INTO `batch_jobs` VALUES (7,'01a2c17751a676eb9a44d73f05d8a920','01a2c17751a676eb9a44d73f05d8a920',1,'sell','{\"tag\": \"cancelled\", \"number\": 0}','{}','default',0,'CANCELLED','OPEN','2026-12-29 11:02:32.103323',NULL,NULL,'2026-12-29 11:02:32.114347',NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.JobCancelled','JobCancelled: It was cancelled while waiting.',NULL);
INSERT INTO `batch_jobs` VALUES (8,'01a2c17751b4772686103f6661feb9c9','01a2c17751b4772686103f6661feb9c9',1,'sell','{\"tag\": \"delayed\", \"number\": 0}','{}','default',0,'QUEUED','DELAYED','2026-12-29 11:02:32.117370','2026-12-29 11:03:32.116542',NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (9,'01a2c17751b67201b31aea14d9bbb22a','01a2c17751b67201b31aea14d9bbb22a',1,'sell','{\"tag\": \"keyed\", \"number\": 1}','{}','slow',-1,'COMPLETED','OPEN','2026-12-29 11:02:32.119939','2026-12-29 11:02:32.119189','2026-12-29 11:02:32.304388','2026-12-29 11:02:32.354724','host:5eab31dc1e15',1,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'','{\"sold\": 1}',NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (10,'01a2c17751b971d49684fd5329c29201','01a2c17751b971d49684fd5329c29201',1,'sell','{\"tag\": \"keyed\", \"number\": 2}','{}','slow',-1,'QUEUED','OPEN','2026-12-29 11:02:32.122236','2026-12-29 11:02:32.121548',NULL,NULL,NULL,0,NULL,0,0,NULL,'k','wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (11,'01a2c1775267761089209b453178df9f','01a2c17751a2708d85605f339e09767b',2,'sell','{\"tag\": \"retried\", \"number\": 5}','{}','default',0,'RETRY_PENDING','DELAYED','2026-12-29 11:02:32.296274','2026-12-29 11:03:45.567861',NULL,NULL,NULL,1,NULL,1,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (12,'01a2c17752967787891b0c61a9c2ba67','01a2c17752967787891b0c61a9c2ba67',1,'half','{\"start\": 1}','{}','slow',0,'QUEUED','OPEN','2026-12-29 11:02:32.342733',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:0',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (13,'01a2c17752967787891b0c624878b7d1','01a2c17752967787891b0c624878b7d1',1,'half','{\"start\": 4}','{}','slow',0,'QUEUED','HELD','2026-12-29 11:02:32.342733',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,6,'halves:1',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (14,'01a2c177561174449886a8d38859e33e','01a2c177561174449886a8d38859e33e',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"queued\", \"file\": \"in.csv\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'QUEUED','OPEN','2026-12-29 11:02:33.249953',NULL,NULL,NULL,NULL,0,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'912a226b00c9f958e02b0c1cce366b22',NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (15,'01a2c177564672f8941d59b22dbe7a16','01a2c177564672f8941d59b22dbe7a16',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"running\", \"file\": \"in.jsonl\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'RUNNING','OPEN','2026-12-29 11:02:33.292728',NULL,'2026-12-29 11:02:33.304460',NULL,'host:f45b569dc715',1,'2026-12-29 12:02:33.304460',0,0,NULL,NULL,'wait',NULL,NULL,'d58812c6b68916ae0cb72e8ffc76222f',NULL,'',NULL,NULL,'','',5);
INSERT INTO `batch_jobs` VALUES (16,'01a2c1775a0f7053bb388022290afbc7','01a2c1775a0f7053bb388022290afbc7',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"sent\", \"file\": \"storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'COMPLETED','OPEN','2026-12-29 11:02:34.260000',NULL,'2026-12-29 11:02:34.272396','2026-12-29 11:02:34.432305','host:b3b88c6218e1',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'ea80a1a414a89731795dfa7f9c3c1fe6',NULL,'',NULL,'{\"done\": 7, \"total\": 7, \"message\": \"load\"}','','',6);
INSERT INTO `batch_jobs` VALUES (17,'01a2c1775ae172b19581ade27136a44c','01a2c1775ae172b19581ade27136a44c',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"stopped\", \"file\": \"in.csv\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'CANCELLED','OPEN','2026-12-29 11:02:34.467688',NULL,'2026-12-29 11:02:34.472976','2026-12-29 11:02:34.580544','host:803ec42bdf6f',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5db6bd135ad1e39445ee4f9381adbbf0',NULL,'',NULL,'{\"done\": 2, \"total\": 4, \"message\": \"load\"}','batchmeta.exceptions.JobCancelled','JobCancelled: It stopped on request.',7);
INSERT INTO `batch_jobs` VALUES (18,'01a2c1775edb74ec8111aadab0b03477','01a2c1775edb74ec8111aadab0b03477',1,'load','{\"day\": \"2026-01-31\", \"tag\": \"uploaded\", \"file\": \"storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\", \"token\": \"**********\"}','{\"token\": \"s3cret\"}','default',0,'FAILED','OPEN','2026-12-29 11:02:35.487549',NULL,'2026-12-29 11:02:35.495725','2026-12-29 11:02:35.612354','host:0c665de4fea7',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'4d6fd602a6d26ef2fdef188460f0420c',NULL,'',NULL,'{\"done\": 4, \"total\": 5, \"message\": \"load\"}','builtins.OSError','StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/execute.py\", line 51, in execute\n    definition.function(run, **session.values)\n  File \"tests/release/shop/jobs.py\", line 39, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 98, in chunks\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 55, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 110, in _visit\n    return self._execute(Ledger(session, history, {k: v for k, v in notes.items() if v}), body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 152, in _execute\n    raise exceptions.StepFailed(ledger.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n',8);
INSERT INTO `batch_jobs` VALUES (19,'01a2c1775f777510adaa493bae3c228e','01a2c1775f777510adaa493bae3c228e',1,'note','{\"tag\": \"postponed\", \"number\": 5}','{}','later',0,'INTERRUPTED','OPEN','2026-12-29 11:02:35.643964',NULL,'2026-12-29 11:02:35.768519','2026-12-29 11:02:35.796586','host:62038d916e28',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'batchmeta.exceptions.RetryLater','RetryLater: Postponed for 60 s.\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/attempt.py\", line 79, in run\n    self.ending = self._perform()\n                  ^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 98, in _perform\n    return self._call(self.definition, values)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in _call\n    result = self._timed(lambda: function(*contexts, **values))\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 131, in _timed\n    return work()\n           ^^^^^^\n  File \"batchmeta/worker/attempt.py\", line 112, in <lambda>\n    result = self._timed(lambda: function(*contexts, **values))\n                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 78, in note\n    raise RetryLater(60)\nbatchmeta.exceptions.RetryLater: Postponed for 60 s.\n',NULL);
INSERT INTO `batch_jobs` VALUES (20,'01a2c177601f7425a9fd08bc48488caf','01a2c1775f777510adaa493bae3c228e',2,'note','{\"tag\": \"postponed\", \"number\": 5}','{}','later',0,'RETRY_PENDING','DELAYED','2026-12-29 11:02:35.643964','2026-12-29 11:03:35.805962',NULL,NULL,NULL,1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
INSERT INTO `batch_jobs` VALUES (21,'01a2c17764367035aa5db64cb1b6532f','01a2c17764367035aa5db64cb1b6532f',1,'sell','{\"tag\": \"unwanted\", \"number\": 5}','{}','later',0,'CANCEL_REQUESTED','OPEN','2026-12-29 11:02:36.861540',NULL,'2026-12-29 11:02:36.952937',NULL,'host:21dc3822cf13',1,'2026-12-29 12:02:36.952937',0,0,NULL,NULL,'wait',NULL,NULL,NULL,NULL,'',NULL,NULL,'','',NULL);
CREATE TABLE `batch_queues` (
  `name` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `paused_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_queues` VALUES ('slow','2026-12-29 11:02:32.332091');
CREATE TABLE `batch_schedules` (
  `key` varchar(32) COLLATE utf8mb4_0900_bin NOT NULL,
  `type` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `next_tick` datetime(6) NOT NULL,
  `last_tick` datetime(6) DEFAULT NULL,
  `last_job_id` char(32) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  PRIMARY KEY (`key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_schedules` VALUES ('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL);
CREATE TABLE `batch_skipped_items` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `phase` varchar(10) COLLATE utf8mb4_0900_bin NOT NULL,
  `source` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `line` bigint NOT NULL,
  `item` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `error` longtext COLLATE utf8mb4_0900_bin NOT NULL,
  `step_execution_id` bigint NOT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_skipped_step` (`step_execution_id`,`id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_skipped_items` VALUES (1,'write','in.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',2);
INSERT INTO `batch_skipped_items` VALUES (2,'write','in.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',4);
INSERT INTO `batch_skipped_items` VALUES (3,'write','in.jsonl',2,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',8);
INSERT INTO `batch_skipped_items` VALUES (4,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',10);
INSERT INTO `batch_skipped_items` VALUES (5,'write','in.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',12);
INSERT INTO `batch_skipped_items` VALUES (6,'write','storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv',3,'{\"number\": \"two\"}','ValidationError: number: “two” is not a number.',14);
CREATE TABLE `batch_step_execution` (
  `step_execution_id` bigint NOT NULL,
  `version` bigint NOT NULL,
  `step_name` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `job_execution_id` bigint NOT NULL,
  `create_time` datetime(6) NOT NULL,
  `start_time` datetime(6) DEFAULT NULL,
  `end_time` datetime(6) DEFAULT NULL,
  `status` varchar(10) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `commit_count` bigint DEFAULT NULL,
  `read_count` bigint DEFAULT NULL,
  `filter_count` bigint DEFAULT NULL,
  `write_count` bigint DEFAULT NULL,
  `read_skip_count` bigint DEFAULT NULL,
  `write_skip_count` bigint DEFAULT NULL,
  `process_skip_count` bigint DEFAULT NULL,
  `rollback_count` bigint DEFAULT NULL,
  `exit_code` varchar(2500) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `exit_message` varchar(2500) COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `last_updated` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`step_execution_id`),
  KEY `batch_step_execution_job_execution_id_3a4ba9c9_fk_batch_job` (`job_execution_id`),
  CONSTRAINT `batch_step_execution_job_execution_id_3a4ba9c9_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_step_execution` VALUES (1,1,'prepare',1,'2026-12-29 11:02:30.623698','2026-12-29 11:02:30.623698','2026-12-29 11:02:30.631856','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:30.632095');
INSERT INTO `batch_step_execution` VALUES (2,5,'load',1,'2026-12-29 11:02:30.640503','2026-12-29 11:02:30.640503','2026-12-29 11:02:30.676220','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:02:30.676356');
INSERT INTO `batch_step_execution` VALUES (3,1,'prepare',2,'2026-12-29 11:02:31.757483','2026-12-29 11:02:31.757483','2026-12-29 11:02:31.769277','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:31.769520');
INSERT INTO `batch_step_execution` VALUES (4,3,'load',2,'2026-12-29 11:02:31.786452','2026-12-29 11:02:31.786452','2026-12-29 11:02:31.829070','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of in.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of in.csv\n','2026-12-29 11:02:31.831617');
INSERT INTO `batch_step_execution` VALUES (5,3,'copy',3,'2026-12-29 11:02:32.007177','2026-12-29 11:02:32.007177','2026-12-29 11:02:32.047216','FAILED',2,4,0,4,0,0,0,1,'FAILED','OSError: The disk is full. (at record 5)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \"batchmeta/engine/step.py\", line 112, in commit\n    advance = work()\n              ^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat record 5\n','2026-12-29 11:02:32.048047');
INSERT INTO `batch_step_execution` VALUES (6,1,'halves',4,'2026-12-29 11:02:32.328298','2026-12-29 11:02:32.328298',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-29 11:02:32.336332');
INSERT INTO `batch_step_execution` VALUES (7,1,'prepare',5,'2026-12-29 11:02:33.359013','2026-12-29 11:02:33.359013','2026-12-29 11:02:33.367776','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:33.367939');
INSERT INTO `batch_step_execution` VALUES (8,2,'load',5,'2026-12-29 11:02:33.387168','2026-12-29 11:02:33.387168',NULL,'STARTED',2,4,0,3,0,1,0,0,'EXECUTING','','2026-12-29 11:02:33.427829');
INSERT INTO `batch_step_execution` VALUES (9,1,'prepare',6,'2026-12-29 11:02:34.339236','2026-12-29 11:02:34.339236','2026-12-29 11:02:34.344570','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:34.344802');
INSERT INTO `batch_step_execution` VALUES (10,5,'load',6,'2026-12-29 11:02:34.359732','2026-12-29 11:02:34.359732','2026-12-29 11:02:34.416765','COMPLETED',4,7,0,6,0,1,0,0,'COMPLETED','','2026-12-29 11:02:34.416857');
INSERT INTO `batch_step_execution` VALUES (11,1,'prepare',7,'2026-12-29 11:02:34.492524','2026-12-29 11:02:34.492524','2026-12-29 11:02:34.495856','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:34.495974');
INSERT INTO `batch_step_execution` VALUES (12,2,'load',7,'2026-12-29 11:02:34.500530','2026-12-29 11:02:34.500530','2026-12-29 11:02:34.557892','STOPPED',1,2,0,1,0,1,0,0,'STOPPED','','2026-12-29 11:02:34.560100');
INSERT INTO `batch_step_execution` VALUES (13,1,'prepare',8,'2026-12-29 11:02:35.530747','2026-12-29 11:02:35.530747','2026-12-29 11:02:35.535175','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-29 11:02:35.535442');
INSERT INTO `batch_step_execution` VALUES (14,3,'load',8,'2026-12-29 11:02:35.542774','2026-12-29 11:02:35.542774','2026-12-29 11:02:35.582414','FAILED',2,4,0,3,0,1,0,1,'FAILED','OSError: The disk is full. (at line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv)\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 140, in _execute\n    body(ledger)\n  File \"batchmeta/engine/run.py\", line 98, in <lambda>\n    return self._flow.run(rules, lambda ledger: ChunkLoop(plan, ledger, self._emit).run())\n                                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 92, in run\n    while self._chunk():\n          ^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 108, in _chunk\n    self._ledger.commit(partial(self._settle, entries))\n  File \" … \", line 117, in _settle\n    rollbacks = self._settler.settle(entries)\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/settle.py\", line 62, in settle\n    self._narrow(entries, self._process_and_write)\n  File \"batchmeta/engine/settle.py\", line 77, in _narrow\n    work(group)\n  File \"batchmeta/engine/settle.py\", line 132, in _process_and_write\n    self._process(group, watch, changed)\n  File \"batchmeta/engine/settle.py\", line 160, in _process\n    self._retry_or_skip(\"process\", error, entry)\n  File \"batchmeta/engine/settle.py\", line 128, in _retry_or_skip\n    self.tolerance.skip(phase, error, entry)\n  File \"batchmeta/engine/tolerance.py\", line 71, in skip\n    self.require_skippable(error, [entry])\n  File \"batchmeta/engine/tolerance.py\", line 67, in require_skippable\n    fail(error, entries)\n  File \"batchmeta/engine/tolerance.py\", line 101, in fail\n    raise error\n  File \"batchmeta/engine/settle.py\", line 153, in _process\n    entry.output = self.processor(clone(entry.item) if clone else entry.item)\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/shop/jobs.py\", line 29, in process\n    raise OSError(\"The disk is full.\")\nOSError: The disk is full.\nat line 7 of storage://default/batchmeta-uploads/60c970cfe125b8e3476a5ad497d83af2/sales.csv\n','2026-12-29 11:02:35.582848');
CREATE TABLE `batch_step_execution_context` (
  `step_execution_id` bigint NOT NULL,
  `short_context` varchar(2500) COLLATE utf8mb4_0900_bin NOT NULL,
  `serialized_context` longtext COLLATE utf8mb4_0900_bin,
  PRIMARY KEY (`step_execution_id`),
  CONSTRAINT `batch_step_execution_step_execution_id_95a2584b_fk_batch_ste` FOREIGN KEY (`step_execution_id`) REFERENCES `batch_step_execution` (`step_execution_id`)
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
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
  `id` bigint NOT NULL,
  `unique_key` char(1) NOT NULL,
  UNIQUE KEY `unique_key_un` (`unique_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO `batch_step_execution_seq` VALUES (14,'0');
CREATE TABLE `batch_workers` (
  `id` varchar(100) COLLATE utf8mb4_0900_bin NOT NULL,
  `host` varchar(255) COLLATE utf8mb4_0900_bin NOT NULL,
  `pid` int NOT NULL,
  `version` varchar(50) COLLATE utf8mb4_0900_bin NOT NULL,
  `threads` int NOT NULL,
  `queues` json NOT NULL,
  `types` json NOT NULL,
  `started_at` datetime(6) NOT NULL,
  `heartbeat_at` datetime(6) NOT NULL,
  `expires_at` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
INSERT INTO `batch_workers` VALUES ('host:21dc3822cf13','host',5986,'0.1.0',1,'[\"later\"]','[\"copy\", \"export\", \"fan_out\", \"half\", \"load\", \"load_table\", \"note\", \"parted\", \"sell\", \"stock\", \"write_one\"]','2026-12-29 11:02:36.937982','2026-12-29 11:02:36.937982','2026-12-29 11:03:06.937982');
CREATE TABLE `django_migrations` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `app` varchar(255) NOT NULL,
  `name` varchar(255) NOT NULL,
  `applied` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb3;
INSERT INTO `django_migrations` VALUES (1,'batchmeta','0001_initial','2026-12-29 11:02:30.380321');
CREATE TABLE `shop_sale` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `tag` varchar(20) NOT NULL,
  `number` int NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=29 DEFAULT CHARSET=utf8mb3;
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
INSERT INTO `shop_sale` VALUES (15,'keyed',1);
INSERT INTO `shop_sale` VALUES (16,'running',1);
INSERT INTO `shop_sale` VALUES (17,'running',2);
INSERT INTO `shop_sale` VALUES (18,'running',3);
INSERT INTO `shop_sale` VALUES (19,'sent',1);
INSERT INTO `shop_sale` VALUES (20,'sent',2);
INSERT INTO `shop_sale` VALUES (21,'sent',3);
INSERT INTO `shop_sale` VALUES (22,'sent',4);
INSERT INTO `shop_sale` VALUES (23,'sent',5);
INSERT INTO `shop_sale` VALUES (24,'sent',6);
INSERT INTO `shop_sale` VALUES (25,'stopped',1);
INSERT INTO `shop_sale` VALUES (26,'uploaded',1);
INSERT INTO `shop_sale` VALUES (27,'uploaded',2);
INSERT INTO `shop_sale` VALUES (28,'uploaded',3);
SET foreign_key_checks = 1;
