SET foreign_key_checks = 0;
CREATE TABLE `auth_group` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(150) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `auth_group_permissions` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `group_id` int(11) NOT NULL,
  `permission_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_group_permissions_group_id_permission_id_0cd325b0_uniq` (`group_id`,`permission_id`),
  KEY `auth_group_permissio_permission_id_84c5c92e_fk_auth_perm` (`permission_id`),
  CONSTRAINT `auth_group_permissio_permission_id_84c5c92e_fk_auth_perm` FOREIGN KEY (`permission_id`) REFERENCES `auth_permission` (`id`),
  CONSTRAINT `auth_group_permissions_group_id_b120cbf9_fk_auth_group_id` FOREIGN KEY (`group_id`) REFERENCES `auth_group` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `auth_permission` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(255) NOT NULL,
  `content_type_id` int(11) NOT NULL,
  `codename` varchar(100) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_permission_content_type_id_codename_01ab375a_uniq` (`content_type_id`,`codename`),
  CONSTRAINT `auth_permission_content_type_id_2f476e4b_fk_django_co` FOREIGN KEY (`content_type_id`) REFERENCES `django_content_type` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=69 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `auth_permission` VALUES (1,'Can launch load',1,'launch_job_load');
INSERT INTO `auth_permission` VALUES (2,'Can launch copy',1,'launch_job_copy');
INSERT INTO `auth_permission` VALUES (3,'Can launch parted',1,'launch_job_parted');
INSERT INTO `auth_permission` VALUES (4,'Can launch sell',1,'launch_job_sell');
INSERT INTO `auth_permission` VALUES (5,'Can launch note',1,'launch_job_note');
INSERT INTO `auth_permission` VALUES (6,'Can launch stock',1,'launch_job_stock');
INSERT INTO `auth_permission` VALUES (7,'Can launch load_table',1,'launch_job_load_table');
INSERT INTO `auth_permission` VALUES (8,'Can launch export',1,'launch_job_export');
INSERT INTO `auth_permission` VALUES (9,'Can launch write_one',1,'launch_job_write_one');
INSERT INTO `auth_permission` VALUES (10,'Can launch fan_out',1,'launch_job_fan_out');
INSERT INTO `auth_permission` VALUES (11,'Can launch shared_out',1,'launch_job_shared_out');
INSERT INTO `auth_permission` VALUES (12,'Can launch export_as',1,'launch_job_export_as');
INSERT INTO `auth_permission` VALUES (13,'Can launch import_sales',1,'launch_job_import_sales');
INSERT INTO `auth_permission` VALUES (14,'Can launch record',1,'launch_job_record');
INSERT INTO `auth_permission` VALUES (15,'Can view instance',2,'view_jobinstance');
INSERT INTO `auth_permission` VALUES (16,'Can view execution',3,'view_jobexecution');
INSERT INTO `auth_permission` VALUES (17,'Can stop execution',3,'stop_jobexecution');
INSERT INTO `auth_permission` VALUES (18,'Can restart execution',3,'restart_jobexecution');
INSERT INTO `auth_permission` VALUES (19,'Can abandon execution',3,'abandon_jobexecution');
INSERT INTO `auth_permission` VALUES (20,'Can recover execution',3,'recover_jobexecution');
INSERT INTO `auth_permission` VALUES (21,'Can view step',5,'view_stepexecution');
INSERT INTO `auth_permission` VALUES (22,'Can view job',1,'view_job');
INSERT INTO `auth_permission` VALUES (23,'Can launch any job',1,'launch_job');
INSERT INTO `auth_permission` VALUES (24,'Can cancel job',1,'cancel_job');
INSERT INTO `auth_permission` VALUES (25,'Can retry job',1,'retry_job');
INSERT INTO `auth_permission` VALUES (26,'Can view worker',9,'view_worker');
INSERT INTO `auth_permission` VALUES (27,'Can view queue',10,'view_queue');
INSERT INTO `auth_permission` VALUES (28,'Can pause queue',10,'pause_queue');
INSERT INTO `auth_permission` VALUES (29,'Can resume queue',10,'resume_queue');
INSERT INTO `auth_permission` VALUES (30,'Can add schedule',11,'add_schedule');
INSERT INTO `auth_permission` VALUES (31,'Can change schedule',11,'change_schedule');
INSERT INTO `auth_permission` VALUES (32,'Can delete schedule',11,'delete_schedule');
INSERT INTO `auth_permission` VALUES (33,'Can view schedule',11,'view_schedule');
INSERT INTO `auth_permission` VALUES (34,'Can pause schedule',11,'pause_schedule');
INSERT INTO `auth_permission` VALUES (35,'Can resume schedule',11,'resume_schedule');
INSERT INTO `auth_permission` VALUES (36,'Can run schedule now',11,'run_schedule');
INSERT INTO `auth_permission` VALUES (37,'Can add sale',21,'add_sale');
INSERT INTO `auth_permission` VALUES (38,'Can change sale',21,'change_sale');
INSERT INTO `auth_permission` VALUES (39,'Can delete sale',21,'delete_sale');
INSERT INTO `auth_permission` VALUES (40,'Can view sale',21,'view_sale');
INSERT INTO `auth_permission` VALUES (41,'Can add article',22,'add_article');
INSERT INTO `auth_permission` VALUES (42,'Can change article',22,'change_article');
INSERT INTO `auth_permission` VALUES (43,'Can delete article',22,'delete_article');
INSERT INTO `auth_permission` VALUES (44,'Can view article',22,'view_article');
INSERT INTO `auth_permission` VALUES (45,'Can add log entry',23,'add_logentry');
INSERT INTO `auth_permission` VALUES (46,'Can change log entry',23,'change_logentry');
INSERT INTO `auth_permission` VALUES (47,'Can delete log entry',23,'delete_logentry');
INSERT INTO `auth_permission` VALUES (48,'Can view log entry',23,'view_logentry');
INSERT INTO `auth_permission` VALUES (49,'Can add permission',24,'add_permission');
INSERT INTO `auth_permission` VALUES (50,'Can change permission',24,'change_permission');
INSERT INTO `auth_permission` VALUES (51,'Can delete permission',24,'delete_permission');
INSERT INTO `auth_permission` VALUES (52,'Can view permission',24,'view_permission');
INSERT INTO `auth_permission` VALUES (53,'Can add group',25,'add_group');
INSERT INTO `auth_permission` VALUES (54,'Can change group',25,'change_group');
INSERT INTO `auth_permission` VALUES (55,'Can delete group',25,'delete_group');
INSERT INTO `auth_permission` VALUES (56,'Can view group',25,'view_group');
INSERT INTO `auth_permission` VALUES (57,'Can add user',26,'add_user');
INSERT INTO `auth_permission` VALUES (58,'Can change user',26,'change_user');
INSERT INTO `auth_permission` VALUES (59,'Can delete user',26,'delete_user');
INSERT INTO `auth_permission` VALUES (60,'Can view user',26,'view_user');
INSERT INTO `auth_permission` VALUES (61,'Can add content type',27,'add_contenttype');
INSERT INTO `auth_permission` VALUES (62,'Can change content type',27,'change_contenttype');
INSERT INTO `auth_permission` VALUES (63,'Can delete content type',27,'delete_contenttype');
INSERT INTO `auth_permission` VALUES (64,'Can view content type',27,'view_contenttype');
INSERT INTO `auth_permission` VALUES (65,'Can add session',28,'add_session');
INSERT INTO `auth_permission` VALUES (66,'Can change session',28,'change_session');
INSERT INTO `auth_permission` VALUES (67,'Can delete session',28,'delete_session');
INSERT INTO `auth_permission` VALUES (68,'Can view session',28,'view_session');
CREATE TABLE `auth_user` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `password` varchar(128) NOT NULL,
  `last_login` datetime(6) DEFAULT NULL,
  `is_superuser` tinyint(1) NOT NULL,
  `username` varchar(150) NOT NULL,
  `first_name` varchar(150) NOT NULL,
  `last_name` varchar(150) NOT NULL,
  `email` varchar(254) NOT NULL,
  `is_staff` tinyint(1) NOT NULL,
  `is_active` tinyint(1) NOT NULL,
  `date_joined` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `username` (`username`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `auth_user` VALUES (1,'!p5YUCCv0CGmWIGhHxZybo8h3Avl2ShUDf2VsRtAi','2027-01-02 15:06:45.340287',1,'clerk','','','',1,1,'2027-01-02 15:06:45.266282');
CREATE TABLE `auth_user_groups` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` int(11) NOT NULL,
  `group_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_user_groups_user_id_group_id_94350c0c_uniq` (`user_id`,`group_id`),
  KEY `auth_user_groups_group_id_97559544_fk_auth_group_id` (`group_id`),
  CONSTRAINT `auth_user_groups_group_id_97559544_fk_auth_group_id` FOREIGN KEY (`group_id`) REFERENCES `auth_group` (`id`),
  CONSTRAINT `auth_user_groups_user_id_6a12ed8b_fk_auth_user_id` FOREIGN KEY (`user_id`) REFERENCES `auth_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `auth_user_user_permissions` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` int(11) NOT NULL,
  `permission_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `auth_user_user_permissions_user_id_permission_id_14a6b632_uniq` (`user_id`,`permission_id`),
  KEY `auth_user_user_permi_permission_id_1fbb5f2c_fk_auth_perm` (`permission_id`),
  CONSTRAINT `auth_user_user_permi_permission_id_1fbb5f2c_fk_auth_perm` FOREIGN KEY (`permission_id`) REFERENCES `auth_permission` (`id`),
  CONSTRAINT `auth_user_user_permissions_user_id_a95ead1b_fk_auth_user_id` FOREIGN KEY (`user_id`) REFERENCES `auth_user` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `batch_deadlines` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `schedule_key` varchar(32) NOT NULL,
  `tick` datetime(6) NOT NULL,
  `root_job_id` uuid DEFAULT NULL,
  `due_at` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_deadlines_due` (`due_at`),
  KEY `batch_deadlines_key` (`schedule_key`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `batch_instance_aliases` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `job_name` varchar(100) NOT NULL,
  `content_key` varchar(32) NOT NULL,
  `instance_key` varchar(32) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `batch_aliases_content` (`content_key`,`job_name`),
  KEY `batch_aliases_instance` (`instance_key`)
) ENGINE=InnoDB AUTO_INCREMENT=6 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_instance_aliases` VALUES (1,'import:shop.sale','dbb409dc7c0a1fc5430c9b2db1e5e965','73c8d7a278994fc1fec4223f26344d18');
INSERT INTO `batch_instance_aliases` VALUES (2,'import:shop.sale','c97d5df7285500b8019eb967b1e39c3a','459bdd9b10c216b39f353edc9a725d50');
INSERT INTO `batch_instance_aliases` VALUES (3,'import_sales','6f9ebfc212cd718e32b091871c13b1c0','a558d35febe6e9ea0962d48332e0ebd6');
INSERT INTO `batch_instance_aliases` VALUES (4,'import_sales','719088456ccdbcf6e98ad35f9d75b874','8489a3d43eee3ff4d78b94648663fb80');
INSERT INTO `batch_instance_aliases` VALUES (5,'import:shop.article','52985b189341d1335fcd2edf5ae3d801','467783172b3f5aa5b3e5ec0c71191487');
CREATE TABLE `batch_job_children` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `fan_out_id` bigint(20) NOT NULL,
  `position` int(11) NOT NULL,
  `root_job_id` uuid DEFAULT NULL,
  `role` varchar(10) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_children_order` (`fan_out_id`,`position`),
  KEY `batch_children_role` (`fan_out_id`,`role`,`position`),
  KEY `batch_children_job` (`root_job_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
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
INSERT INTO `batch_job_execution` VALUES (1,2,1,'2027-01-02 15:06:48.178232','2027-01-02 15:06:48.178232','2027-01-02 15:06:48.299693','COMPLETED','COMPLETED','','2027-01-02 15:06:48.299723');
INSERT INTO `batch_job_execution` VALUES (2,2,2,'2027-01-02 15:06:48.371903','2027-01-02 15:06:48.371903','2027-01-02 15:06:48.536528','COMPLETED','COMPLETED','','2027-01-02 15:06:48.536552');
INSERT INTO `batch_job_execution` VALUES (3,2,3,'2027-01-02 15:06:49.283652','2027-01-02 15:06:49.283652','2027-01-02 15:06:49.358189','FAILED','FAILED','StepFailed: Step \'import\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut … \", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/admin/model_jobs.py\", line 58, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'import\' failed: OSError: The disk is full.\n','2027-01-02 15:06:49.358216');
INSERT INTO `batch_job_execution` VALUES (4,2,4,'2027-01-02 15:06:49.578082','2027-01-02 15:06:49.578082','2027-01-02 15:06:49.655040','FAILED','FAILED','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut … \", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/admin/model_jobs.py\", line 79, in dump\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n','2027-01-02 15:06:49.655090');
INSERT INTO `batch_job_execution` VALUES (5,2,5,'2027-01-02 15:06:49.909286','2027-01-02 15:06:49.909286','2027-01-02 15:06:49.996847','FAILED','FAILED','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut … \", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/admin/model_jobs.py\", line 79, in dump\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n','2027-01-02 15:06:49.996905');
INSERT INTO `batch_job_execution` VALUES (6,2,6,'2027-01-02 15:06:50.165206','2027-01-02 15:06:50.165206','2027-01-02 15:06:50.253971','FAILED','FAILED','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut …  errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n','2027-01-02 15:06:50.254011');
INSERT INTO `batch_job_execution` VALUES (7,2,7,'2027-01-02 15:06:50.407477','2027-01-02 15:06:50.407477','2027-01-02 15:06:50.491197','FAILED','FAILED','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut …  errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n','2027-01-02 15:06:50.491224');
INSERT INTO `batch_job_execution` VALUES (8,2,8,'2027-01-02 15:06:50.640369','2027-01-02 15:06:50.640369','2027-01-02 15:06:50.766651','FAILED','FAILED','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut …  errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n','2027-01-02 15:06:50.766688');
INSERT INTO `batch_job_execution` VALUES (9,2,9,'2027-01-02 15:06:50.919498','2027-01-02 15:06:50.919498','2027-01-02 15:06:51.007833','FAILED','FAILED','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execut …  errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n','2027-01-02 15:06:51.007903');
INSERT INTO `batch_job_execution` VALUES (10,2,10,'2027-01-02 15:06:51.208576','2027-01-02 15:06:51.208576','2027-01-02 15:06:51.653749','FAILED','FAILED','StepFailed: Step \'load\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.executio … , line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 27, in import_sales\n    run.chunks(\"load\", reader=table, writer=ModelWriter(Sale))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full.\n','2027-01-02 15:06:51.653781');
INSERT INTO `batch_job_execution` VALUES (11,2,11,'2027-01-02 15:06:51.885406','2027-01-02 15:06:51.885406','2027-01-02 15:06:51.950381','FAILED','FAILED','StepFailed: Step \'load\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.executio … , line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 27, in import_sales\n    run.chunks(\"load\", reader=table, writer=ModelWriter(Sale))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full.\n','2027-01-02 15:06:51.950412');
CREATE TABLE `batch_job_execution_context` (
  `job_execution_id` bigint(20) NOT NULL,
  `short_context` varchar(2500) NOT NULL,
  `serialized_context` longtext DEFAULT NULL,
  PRIMARY KEY (`job_execution_id`),
  CONSTRAINT `batch_job_execution__job_execution_id_b1eff8b8_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_execution_context` VALUES (1,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (2,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (3,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (4,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (5,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (6,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (7,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (8,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (9,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (10,'{}',NULL);
INSERT INTO `batch_job_execution_context` VALUES (11,'{}',NULL);
CREATE TABLE `batch_job_execution_params` (
  `job_execution_id` bigint(20) NOT NULL,
  `parameter_name` varchar(100) NOT NULL,
  `parameter_type` varchar(100) NOT NULL,
  `parameter_value` varchar(2500) DEFAULT NULL,
  `identifying` char(1) NOT NULL,
  PRIMARY KEY (`job_execution_id`,`parameter_name`),
  CONSTRAINT `batch_job_execution__job_execution_id_c4785c7b_fk_batch_job` FOREIGN KEY (`job_execution_id`) REFERENCES `batch_job_execution` (`job_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_execution_params` VALUES (1,'may_add','java.lang.Boolean','true','N');
INSERT INTO `batch_job_execution_params` VALUES (1,'may_change','java.lang.Boolean','false','N');
INSERT INTO `batch_job_execution_params` VALUES (1,'scope','java.lang.String','{}','Y');
INSERT INTO `batch_job_execution_params` VALUES (1,'table','java.lang.String','storage://default/batchmeta-uploads/8fed7c622cced41b64b17f3eb0d1bf34/completed.csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'format','java.lang.String','csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'ids','java.lang.String','storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'run.id','java.lang.Long','1','Y');
INSERT INTO `batch_job_execution_params` VALUES (2,'scope','java.lang.String','{}','Y');
INSERT INTO `batch_job_execution_params` VALUES (3,'may_add','java.lang.Boolean','true','N');
INSERT INTO `batch_job_execution_params` VALUES (3,'may_change','java.lang.Boolean','false','N');
INSERT INTO `batch_job_execution_params` VALUES (3,'scope','java.lang.String','{}','Y');
INSERT INTO `batch_job_execution_params` VALUES (3,'table','java.lang.String','storage://default/batchmeta-uploads/004b5b3cd0e475a623a253a80e9290d3/failed.xlsx','Y');
INSERT INTO `batch_job_execution_params` VALUES (4,'format','java.lang.String','csv','Y');
INSERT INTO `batch_job_execution_params` VALUES (4,'ids','java.lang.String','storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl','Y');
INSERT INTO `batch_job_execution_params` VALUES (4,'run.id','java.lang.Long','2','Y');
INSERT INTO `batch_job_execution_params` VALUES (4,'scope','java.lang.String','{}','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'format','java.lang.String','xlsx','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'ids','java.lang.String','storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'run.id','java.lang.Long','3','Y');
INSERT INTO `batch_job_execution_params` VALUES (5,'scope','java.lang.String','{}','Y');
INSERT INTO `batch_job_execution_params` VALUES (6,'format','java.lang.String','csv.gz','Y');
INSERT INTO `batch_job_execution_params` VALUES (7,'format','java.lang.String','jsonl','Y');
INSERT INTO `batch_job_execution_params` VALUES (8,'format','java.lang.String','parquet','Y');
INSERT INTO `batch_job_execution_params` VALUES (9,'format','java.lang.String','xlsx','Y');
INSERT INTO `batch_job_execution_params` VALUES (10,'table','java.lang.String','storage://default/batchmeta-uploads/4600f221ebaee4ca78ec704c1c44c41c/sales.parquet','Y');
INSERT INTO `batch_job_execution_params` VALUES (11,'table','java.lang.String','storage://default/batchmeta-uploads/03b56550ccb2f2ad02971da2c3ad3240/sales.csv','Y');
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
INSERT INTO `batch_job_execution_seq` VALUES (12,1,9223372036854775806,1,1,0,0,0);
CREATE TABLE `batch_job_fan_outs` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `name` varchar(100) NOT NULL,
  `step_id` bigint(20) NOT NULL,
  `parent_id` bigint(20) NOT NULL,
  `waiter_id` bigint(20) NOT NULL,
  `max_parallel` int(11) DEFAULT NULL,
  `active_since` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_fan_outs_parent` (`parent_id`),
  KEY `batch_fan_outs_waiter` (`waiter_id`),
  KEY `batch_fan_outs_active` (`active_since`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `batch_job_instance` (
  `job_instance_id` bigint(20) NOT NULL,
  `version` bigint(20) DEFAULT NULL,
  `job_name` varchar(100) NOT NULL,
  `job_key` varchar(32) NOT NULL,
  PRIMARY KEY (`job_instance_id`),
  UNIQUE KEY `batch_job_inst_un` (`job_name`,`job_key`),
  KEY `batch_job_inst_name` (`job_name`,`job_instance_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_instance` VALUES (1,0,'import:shop.sale','73c8d7a278994fc1fec4223f26344d18');
INSERT INTO `batch_job_instance` VALUES (2,0,'export:shop.article','c7bc6acc31b259003caa1468dc72d1a4');
INSERT INTO `batch_job_instance` VALUES (3,0,'import:shop.sale','459bdd9b10c216b39f353edc9a725d50');
INSERT INTO `batch_job_instance` VALUES (4,0,'export:shop.article','0400ba24f48c4bfefb4673f1d18bfd4e');
INSERT INTO `batch_job_instance` VALUES (5,0,'export:shop.article','052579021e7c36fe520b36624a51df11');
INSERT INTO `batch_job_instance` VALUES (6,0,'export_as','66a982fa37dc19fc3aea5a5604ced55a');
INSERT INTO `batch_job_instance` VALUES (7,0,'export_as','504cbd1edbc7b8f48abc76014ec8ede0');
INSERT INTO `batch_job_instance` VALUES (8,0,'export_as','5a8b2cecdc623978322829e3e0c7b455');
INSERT INTO `batch_job_instance` VALUES (9,0,'export_as','09319ae8dc36c484223ca093e16dc0ef');
INSERT INTO `batch_job_instance` VALUES (10,0,'import_sales','a558d35febe6e9ea0962d48332e0ebd6');
INSERT INTO `batch_job_instance` VALUES (11,0,'import_sales','8489a3d43eee3ff4d78b94648663fb80');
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
INSERT INTO `batch_job_instance_seq` VALUES (12,1,9223372036854775806,1,1,0,0,0);
CREATE TABLE `batch_job_labels` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `root_job_id` uuid NOT NULL,
  `name` varchar(50) NOT NULL,
  `value` varchar(200) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_labels_value` (`name`,`value`,`root_job_id`)
) ENGINE=InnoDB AUTO_INCREMENT=12 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_job_labels` VALUES (9,'01a2d6f0-732f-740d-b307-e9c25fea8f62','tenant','acme');
INSERT INTO `batch_job_labels` VALUES (1,'01a2d6f0-5f14-704f-b4f5-7c439aef841c','user','1');
INSERT INTO `batch_job_labels` VALUES (2,'01a2d6f0-6130-7308-b1e0-45b1f40bc00d','user','1');
INSERT INTO `batch_job_labels` VALUES (3,'01a2d6f0-6332-72f4-b08d-2656a22b8359','user','1');
INSERT INTO `batch_job_labels` VALUES (4,'01a2d6f0-639e-72c7-be09-f76cfae77094','user','1');
INSERT INTO `batch_job_labels` VALUES (5,'01a2d6f0-66bc-7087-bdff-6e40bba8613d','user','1');
INSERT INTO `batch_job_labels` VALUES (6,'01a2d6f0-67db-77ea-ab50-0b417b2d07ae','user','1');
INSERT INTO `batch_job_labels` VALUES (7,'01a2d6f0-68f8-70fc-99e1-d793321cb15a','user','1');
INSERT INTO `batch_job_labels` VALUES (8,'01a2d6f0-6a43-77f3-9dc8-f81b37eb55dc','user','1');
INSERT INTO `batch_job_labels` VALUES (10,'01a2d6f0-745f-75f6-9845-bf727f5171de','user','1');
INSERT INTO `batch_job_labels` VALUES (11,'01a2d6f0-751a-7749-9867-149ae74bc448','user','1');
CREATE TABLE `batch_job_logs` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `root_job_id` uuid NOT NULL,
  `attempt_number` int(11) NOT NULL,
  `number` bigint(20) NOT NULL,
  `time` datetime(6) NOT NULL,
  `level` varchar(20) NOT NULL,
  `logger` varchar(200) NOT NULL,
  `message` longtext NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `batch_logs_line` (`root_job_id`,`attempt_number`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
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
  `batch_jobs_key_reject` tinyint(1) GENERATED ALWAYS AS (if(`if_active` = 'reject' and `status` in ('QUEUED','RETRY_PENDING','WAITING','RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  `batch_jobs_live_instance` tinyint(1) GENERATED ALWAYS AS (if(`instance_key` is not null and `status` in ('QUEUED','RETRY_PENDING','WAITING','RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  `status_in_67b4e9e0` tinyint(1) GENERATED ALWAYS AS (if(`status` in ('QUEUED','RETRY_PENDING'),1,NULL)) STORED INVISIBLE,
  `status_in_46e3465d` tinyint(1) GENERATED ALWAYS AS (if(`status` in ('RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  `labels` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT '{}' CHECK (json_valid(`labels`)),
  `defaulted` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL CHECK (json_valid(`defaulted`)),
  `concurrency` int(11) NOT NULL DEFAULT 1,
  `slot` int(11) NOT NULL DEFAULT 0,
  `rate_key` varchar(255) DEFAULT NULL,
  `rate_limit` int(11) DEFAULT NULL,
  `rate_period` double DEFAULT NULL,
  `fair_key` varchar(255) NOT NULL DEFAULT '',
  `accepts_changes` tinyint(1) NOT NULL DEFAULT 0,
  `batch_jobs_key_slot` tinyint(1) GENERATED ALWAYS AS (if(`concurrency_key` is not null and `gate` in ('OPEN','FAIR','THROTTLED') and `status` in ('QUEUED','RETRY_PENDING','WAITING','RUNNING','CANCEL_REQUESTED'),1,NULL)) STORED INVISIBLE,
  PRIMARY KEY (`id`),
  UNIQUE KEY `job_id` (`job_id`),
  UNIQUE KEY `batch_jobs_lineage` (`root_job_id`,`attempt_number`),
  UNIQUE KEY `batch_jobs_idempotency` (`idempotency_key`,`attempt_number`,`batch_jobs_idempotency`),
  UNIQUE KEY `batch_jobs_key_reject` (`concurrency_key`,`batch_jobs_key_reject`),
  UNIQUE KEY `batch_jobs_live_instance` (`instance_key`,`type`,`batch_jobs_live_instance`),
  UNIQUE KEY `batch_jobs_key_slot` (`concurrency_key`,`slot`,`batch_jobs_key_slot`),
  KEY `batch_jobs_claim` (`gate`,`status_in_67b4e9e0`,`queue`,`priority` DESC,`queued_at`,`id`),
  KEY `batch_jobs_delayed` (`gate`,`status_in_67b4e9e0`,`not_before`),
  KEY `batch_jobs_lease` (`status_in_46e3465d`,`lease_expires_at`,`id`),
  KEY `batch_jobs_execution` (`execution_id`),
  KEY `batch_jobs_parent` (`parent_id`,`status`),
  KEY `batch_jobs_status` (`status`,`completion_time`),
  KEY `batch_jobs_type` (`type`,`status`,`completion_time`),
  KEY `batch_jobs_queued` (`queued_at`),
  KEY `batch_jobs_key_gate` (`concurrency_key`,`status`,`gate`),
  KEY `batch_jobs_key_turns` (`gate`,`status_in_67b4e9e0`,`concurrency_key`,`priority` DESC,`fair_key` DESC,`queued_at`,`id`),
  KEY `batch_jobs_rate_turns` (`gate`,`status_in_67b4e9e0`,`rate_key`,`priority` DESC,`fair_key` DESC,`queued_at`,`id`),
  KEY `batch_jobs_fair_turns` (`gate`,`status_in_67b4e9e0`,`queue`,`priority` DESC,`fair_key` DESC,`queued_at`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=18 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_jobs` VALUES (1,'01a2d6f0-5f14-704f-b4f5-7c439aef841c','01a2d6f0-5f14-704f-b4f5-7c439aef841c',1,'preview:import:shop.sale','{\"table\": \"storage://default/batchmeta-uploads/a993c1e50342445841a4315c7d552eaa/previewed.csv\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": false, \"repeat\": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:46.944736',NULL,'2027-01-02 15:06:47.033191','2027-01-02 15:06:47.094940','host:23fbbc512cac',1,NULL,0,0,'click:3417e2dd8ee60d71492d9a435345370a',NULL,'wait',NULL,NULL,NULL,NULL,'','{\"import\": {\"read\": 6, \"written\": 6, \"created\": 6, \"updated\": 0, \"unchanged\": 0, \"filtered\": 0, \"skipped\": 0, \"changes\": [{\"line\": 2, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"previewed\"], \"number\": [null, 1]}}, {\"line\": 3, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"previewed\"], \"number\": [null, 2]}}, {\"line\": 4, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"previewed\"], \"number\": [null, 3]}}, {\"line\": 5, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"previewed\"], \"number\": [null, 4]}}, {\"line\": 6, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"previewed\"], \"number\": [null, 5]}}, {\"line\": 7, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"previewed\"], \"number\": [null, 6]}}], \"errors\": [], \"errors_by_field\": {}, \"failure\": null, \"field_names\": []}}','{\"done\": 6, \"total\": 6, \"message\": \"import\"}','','',NULL,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (2,'01a2d6f0-6130-7308-b1e0-45b1f40bc00d','01a2d6f0-6130-7308-b1e0-45b1f40bc00d',1,'preview:import:shop.sale','{\"table\": \"storage://default/batchmeta-uploads/8fed7c622cced41b64b17f3eb0d1bf34/completed.csv\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": false, \"repeat\": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:47.488668',NULL,'2027-01-02 15:06:47.573264','2027-01-02 15:06:47.737215','host:bc1fdece0675',1,NULL,0,0,'click:4925212bdd2073551e61118b0ca25cf4',NULL,'wait',NULL,NULL,NULL,NULL,'','{\"import\": {\"read\": 6, \"written\": 6, \"created\": 6, \"updated\": 0, \"unchanged\": 0, \"filtered\": 0, \"skipped\": 0, \"changes\": [{\"line\": 2, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"completed\"], \"number\": [null, 1]}}, {\"line\": 3, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"completed\"], \"number\": [null, 2]}}, {\"line\": 4, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"completed\"], \"number\": [null, 3]}}, {\"line\": 5, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"completed\"], \"number\": [null, 4]}}, {\"line\": 6, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"completed\"], \"number\": [null, 5]}}, {\"line\": 7, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"completed\"], \"number\": [null, 6]}}], \"errors\": [], \"errors_by_field\": {}, \"failure\": null, \"field_names\": []}}','{\"done\": 6, \"total\": 6, \"message\": \"import\"}','','',NULL,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (3,'01a2d6f0-6332-72f4-b08d-2656a22b8359','01a2d6f0-6332-72f4-b08d-2656a22b8359',1,'import:shop.sale','{\"table\": \"storage://default/batchmeta-uploads/8fed7c622cced41b64b17f3eb0d1bf34/completed.csv\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": false, \"repeat\": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:48.041670',NULL,'2027-01-02 15:06:48.154592','2027-01-02 15:06:48.315349','host:1bf048e8c30b',1,NULL,0,0,'confirmed:01a2d6f0-6130-7308-b1e0-45b1f40bc00d',NULL,'wait',NULL,NULL,'73c8d7a278994fc1fec4223f26344d18',NULL,'',NULL,'{\"done\": 6, \"total\": 6, \"message\": \"import\"}','','',1,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (4,'01a2d6f0-639e-72c7-be09-f76cfae77094','01a2d6f0-639e-72c7-be09-f76cfae77094',1,'export:shop.article','{\"ids\": \"storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl\", \"scope\": \"{}\", \"format\": \"csv\"}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:48.103358',NULL,'2027-01-02 15:06:48.350713','2027-01-02 15:06:48.544282','host:1bf048e8c30b',1,NULL,0,0,NULL,NULL,'wait',NULL,1,'c7bc6acc31b259003caa1468dc72d1a4',NULL,'',NULL,'{\"done\": 6, \"total\": 6, \"message\": \"export\"}','','',2,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (5,'01a2d6f0-66bc-7087-bdff-6e40bba8613d','01a2d6f0-66bc-7087-bdff-6e40bba8613d',1,'preview:import:shop.sale','{\"table\": \"storage://default/batchmeta-uploads/004b5b3cd0e475a623a253a80e9290d3/failed.xlsx\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": false, \"repeat\": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:48.903367',NULL,'2027-01-02 15:06:48.949091','2027-01-02 15:06:49.020364','host:a5c13c03e994',1,NULL,0,0,'click:cde5916aba821e7d38f06b38695be47f',NULL,'wait',NULL,NULL,NULL,NULL,'','{\"import\": {\"read\": 6, \"written\": 6, \"created\": 6, \"updated\": 0, \"unchanged\": 0, \"filtered\": 0, \"skipped\": 0, \"changes\": [{\"line\": 2, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"xlsx\"], \"number\": [null, 1]}}, {\"line\": 3, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"xlsx\"], \"number\": [null, 2]}}, {\"line\": 4, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"xlsx\"], \"number\": [null, 3]}}, {\"line\": 5, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"xlsx\"], \"number\": [null, 4]}}, {\"line\": 6, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"xlsx\"], \"number\": [null, 5]}}, {\"line\": 7, \"action\": \"create\", \"key\": \"\", \"fields\": {\"tag\": [null, \"xlsx\"], \"number\": [null, 6]}}], \"errors\": [], \"errors_by_field\": {}, \"failure\": null, \"field_names\": []}}','{\"done\": 6, \"total\": 6, \"message\": \"import\"}','','',NULL,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (6,'01a2d6f0-67db-77ea-ab50-0b417b2d07ae','01a2d6f0-67db-77ea-ab50-0b417b2d07ae',1,'import:shop.sale','{\"table\": \"storage://default/batchmeta-uploads/004b5b3cd0e475a623a253a80e9290d3/failed.xlsx\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": false, \"repeat\": null}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:49.219356',NULL,'2027-01-02 15:06:49.264979','2027-01-02 15:06:49.367582','host:c329d149827c',1,NULL,0,0,'confirmed:01a2d6f0-66bc-7087-bdff-6e40bba8613d',NULL,'wait',NULL,NULL,'459bdd9b10c216b39f353edc9a725d50',NULL,'',NULL,'{\"done\": 2, \"total\": 5, \"message\": \"import\"}','builtins.OSError','StepFailed: Step \'import\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/admin/model_jobs.py\", line 58, in load\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'import\' failed: OSError: The disk is full.\n',3,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (7,'01a2d6f0-68f8-70fc-99e1-d793321cb15a','01a2d6f0-68f8-70fc-99e1-d793321cb15a',1,'export:shop.article','{\"ids\": \"storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl\", \"scope\": \"{}\", \"format\": \"csv\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:49.471353',NULL,'2027-01-02 15:06:49.518055','2027-01-02 15:06:49.660802','host:0a9f61224745',1,NULL,0,0,NULL,NULL,'wait',NULL,2,'0400ba24f48c4bfefb4673f1d18bfd4e',NULL,'',NULL,'{\"done\": 2, \"total\": 2, \"message\": \"export\"}','builtins.OSError','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/admin/model_jobs.py\", line 79, in dump\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n',4,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (8,'01a2d6f0-6a43-77f3-9dc8-f81b37eb55dc','01a2d6f0-6a43-77f3-9dc8-f81b37eb55dc',1,'export:shop.article','{\"ids\": \"storage://default/batchmeta-uploads/cf331ef87ec6f56081bcceb754133899/keys.jsonl\", \"scope\": \"{}\", \"format\": \"xlsx\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:49.799357',NULL,'2027-01-02 15:06:49.860544','2027-01-02 15:06:50.007796','host:636659709128',1,NULL,0,0,NULL,NULL,'wait',NULL,3,'052579021e7c36fe520b36624a51df11',NULL,'',NULL,'{\"done\": 2, \"total\": 2, \"message\": \"export\"}','builtins.OSError','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/admin/model_jobs.py\", line 79, in dump\n    run.chunks(\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n',5,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (9,'01a2d6f0-6b71-7506-9224-0db7cdb2dfef','01a2d6f0-6b71-7506-9224-0db7cdb2dfef',1,'export_as','{\"format\": \"csv.gz\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:50.111358',NULL,'2027-01-02 15:06:50.152704','2027-01-02 15:06:50.267769','host:37c91849bfa3',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'66a982fa37dc19fc3aea5a5604ced55a',NULL,'',NULL,'{\"done\": 2, \"total\": 6, \"message\": \"export\"}','builtins.OSError','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n',6,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (10,'01a2d6f0-6c68-72e5-ba28-1e1c946a74f9','01a2d6f0-6c68-72e5-ba28-1e1c946a74f9',1,'export_as','{\"format\": \"jsonl\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:50.357148',NULL,'2027-01-02 15:06:50.396631','2027-01-02 15:06:50.503340','host:66867a915b8c',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'504cbd1edbc7b8f48abc76014ec8ede0',NULL,'',NULL,'{\"done\": 2, \"total\": 6, \"message\": \"export\"}','builtins.OSError','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n',7,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (11,'01a2d6f0-6d4b-77c3-abda-179a1ea3cd04','01a2d6f0-6d4b-77c3-abda-179a1ea3cd04',1,'export_as','{\"format\": \"parquet\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:50.587378',NULL,'2027-01-02 15:06:50.624535','2027-01-02 15:06:50.779504','host:1adf91630b5a',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'5a8b2cecdc623978322829e3e0c7b455',NULL,'',NULL,'{\"done\": 2, \"total\": 6, \"message\": \"export\"}','builtins.OSError','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n',8,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (12,'01a2d6f0-6e63-7422-89c5-2fd5608b6e31','01a2d6f0-6e63-7422-89c5-2fd5608b6e31',1,'export_as','{\"format\": \"xlsx\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:50.865611',NULL,'2027-01-02 15:06:50.905019','2027-01-02 15:06:51.022551','host:0796bad530b4',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'09319ae8dc36c484223ca093e16dc0ef',NULL,'',NULL,'{\"done\": 2, \"total\": 6, \"message\": \"export\"}','builtins.OSError','StepFailed: Step \'export\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 22, in export_as\n    run.chunks(\"export\", reader=rows, writer=WRITERS[format](run.output(f\"articles.{format}\")))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'export\' failed: OSError: The disk is full.\n',9,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (13,'01a2d6f0-6f6c-7191-bbd0-e8b47541971c','01a2d6f0-6f6c-7191-bbd0-e8b47541971c',1,'import_sales','{\"table\": \"storage://default/batchmeta-uploads/4600f221ebaee4ca78ec704c1c44c41c/sales.parquet\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:51.151367',NULL,'2027-01-02 15:06:51.188592','2027-01-02 15:06:51.668371','host:c261fbaaf8b1',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'a558d35febe6e9ea0962d48332e0ebd6',NULL,'',NULL,'{\"done\": 2, \"total\": 6, \"message\": \"load\"}','builtins.OSError','StepFailed: Step \'load\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 27, in import_sales\n    run.chunks(\"load\", reader=table, writer=ModelWriter(Sale))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full.\n',10,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (14,'01a2d6f0-71e6-7685-ab1b-ade6ef3da923','01a2d6f0-71e6-7685-ab1b-ade6ef3da923',1,'import_sales','{\"table\": \"storage://default/batchmeta-uploads/03b56550ccb2f2ad02971da2c3ad3240/sales.csv\"}','{}','default',0,'FAILED','OPEN','2027-01-02 15:06:51.813667',NULL,'2027-01-02 15:06:51.870180','2027-01-02 15:06:51.959817','host:1ad84a0d81bf',1,NULL,0,0,NULL,NULL,'wait',NULL,NULL,'8489a3d43eee3ff4d78b94648663fb80',NULL,'',NULL,'{\"done\": 2, \"total\": 4, \"message\": \"load\"}','builtins.OSError','StepFailed: Step \'load\' failed: OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"batchmeta/worker/runners/base.py\", line 97, in _run\n    outcome = self.perform()\n              ^^^^^^^^^^^^^^\n  File \"batchmeta/worker/runners/batch.py\", line 43, in perform\n    raise self._reported.error or Stopped\n  File \"batchmeta/engine/execute.py\", line 62, in execute\n    result = jsonable(definition.function(run, **session.values))\n                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/jobs.py\", line 27, in import_sales\n    run.chunks(\"load\", reader=table, writer=ModelWriter(Sale))\n  File \"batchmeta/engine/run.py\", line 150, in chunks\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 65, in run\n    return self._visit(rules, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 121, in _visit\n    return self._execute(state, body)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/flow.py\", line 164, in _execute\n    raise exceptions.StepFailed(state.outcome(), text.summarise(error)) from error\nbatchmeta.exceptions.StepFailed: Step \'load\' failed: OSError: The disk is full.\n',11,'{}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (15,'01a2d6f0-732f-740d-b307-e9c25fea8f62','01a2d6f0-732f-740d-b307-e9c25fea8f62',1,'record','{\"tag\": \"tick\", \"number\": 0}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:52.087369',NULL,'2027-01-02 15:06:52.153461','2027-01-02 15:06:52.164114','host:188e11098b7c',1,NULL,0,0,'schedule:f346865b05fe9b2043a2011119f60932:2027-01-03T00:00:00+00:00',NULL,'wait','2027-01-03 00:00:00',NULL,NULL,NULL,'',NULL,NULL,'','',NULL,'{\"tenant\": \"acme\"}','[\"number\"]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (16,'01a2d6f0-745f-75f6-9845-bf727f5171de','01a2d6f0-745f-75f6-9845-bf727f5171de',1,'preview:import:shop.article','{\"table\": \"storage://default/batchmeta-uploads/182f31adbd991bd85eb22fbaaed2f5a9/queued.csv\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": true, \"repeat\": null}','{}','default',0,'COMPLETED','OPEN','2027-01-02 15:06:52.391340',NULL,'2027-01-02 15:06:52.425582','2027-01-02 15:06:52.459969','host:23464f9f5871',1,NULL,0,0,'click:03b6ed7bfd32536c763becb7308a3baf',NULL,'wait',NULL,NULL,NULL,NULL,'','{\"import\": {\"read\": 1, \"written\": 1, \"created\": 1, \"updated\": 0, \"unchanged\": 0, \"filtered\": 0, \"skipped\": 0, \"changes\": [{\"line\": 2, \"action\": \"create\", \"key\": \"sku \\u201cQ1\\u201d\", \"fields\": {\"sku\": [null, \"Q1\"], \"name\": [null, \"queued\"]}}], \"errors\": [], \"errors_by_field\": {}, \"failure\": null, \"field_names\": []}}','{\"done\": 1, \"total\": 1, \"message\": \"import\"}','','',NULL,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
INSERT INTO `batch_jobs` VALUES (17,'01a2d6f0-751a-7749-9867-149ae74bc448','01a2d6f0-751a-7749-9867-149ae74bc448',1,'import:shop.article','{\"table\": \"storage://default/batchmeta-uploads/182f31adbd991bd85eb22fbaaed2f5a9/queued.csv\", \"scope\": \"{}\", \"may_add\": true, \"may_change\": true, \"repeat\": null}','{}','default',0,'QUEUED','OPEN','2027-01-02 15:06:52.607377',NULL,NULL,NULL,NULL,0,NULL,0,0,'confirmed:01a2d6f0-745f-75f6-9845-bf727f5171de',NULL,'wait',NULL,NULL,'467783172b3f5aa5b3e5ec0c71191487',NULL,'',NULL,NULL,'','',NULL,'{\"user\": \"1\"}','[]',1,0,NULL,NULL,NULL,'',0);
CREATE TABLE `batch_queues` (
  `name` varchar(100) NOT NULL,
  `paused_at` datetime(6) DEFAULT NULL,
  `paused_by` varchar(150) NOT NULL DEFAULT '',
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `batch_rate_windows` (
  `key` varchar(255) NOT NULL,
  `admitted` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`admitted`)),
  `started` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`started`)),
  `last_turns` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`last_turns`)),
  `due_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`key`),
  KEY `batch_rate_windows_due` (`due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `batch_schedules` (
  `key` varchar(32) NOT NULL,
  `type` varchar(100) NOT NULL,
  `next_tick` datetime(6) NOT NULL,
  `last_tick` datetime(6) DEFAULT NULL,
  `last_job_id` uuid DEFAULT NULL,
  `name` varchar(150) NOT NULL DEFAULT '',
  `in_code` tinyint(1) NOT NULL DEFAULT 1,
  `expression` varchar(1000) NOT NULL DEFAULT '',
  `zone` varchar(100) NOT NULL DEFAULT '',
  `params` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT '{}' CHECK (json_valid(`params`)),
  `secrets` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT '{}' CHECK (json_valid(`secrets`)),
  `labels` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT '{}' CHECK (json_valid(`labels`)),
  `expect_within` bigint(20) DEFAULT NULL,
  `paused_at` datetime(6) DEFAULT NULL,
  `refusal` varchar(500) NOT NULL DEFAULT '',
  `missed_tick` datetime(6) DEFAULT NULL,
  `unserved_from` datetime(6) DEFAULT NULL,
  `abandoned` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`key`),
  KEY `batch_schedules_due` (`next_tick`),
  KEY `batch_schedules_name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_schedules` VALUES ('3a437787e31833913b2ab5a7f6967347','sell','2028-02-29 06:00:00',NULL,NULL,'code:sell',1,'0 0 29 2 *','America/Chicago','{}','{}','{}',NULL,NULL,'',NULL,NULL,0);
INSERT INTO `batch_schedules` VALUES ('f346865b05fe9b2043a2011119f60932','record','2027-01-04 00:00:00','2027-01-03 00:00:00','01a2d6f0-732f-740d-b307-e9c25fea8f62','daily',0,'0 0 * * *','UTC','{\"tag\": \"tick\"}','{}','{\"tenant\": \"acme\"}',3600000000,NULL,'','2027-01-03 00:00:00',NULL,0);
CREATE TABLE `batch_skipped_items` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `phase` varchar(10) NOT NULL,
  `source` longtext NOT NULL,
  `line` bigint(20) NOT NULL,
  `item` longtext NOT NULL,
  `error` longtext NOT NULL,
  `step_execution_id` bigint(20) NOT NULL,
  `errors` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT '{}' CHECK (json_valid(`errors`)),
  `rows` longtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `batch_skipped_step` (`step_execution_id`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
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
INSERT INTO `batch_step_execution` VALUES (1,4,'import',1,'2027-01-02 15:06:48.220429','2027-01-02 15:06:48.220429','2027-01-02 15:06:48.287996','COMPLETED',3,6,0,6,0,0,0,0,'COMPLETED','','2027-01-02 15:06:48.288061');
INSERT INTO `batch_step_execution` VALUES (2,4,'export',2,'2027-01-02 15:06:48.400152','2027-01-02 15:06:48.400152','2027-01-02 15:06:48.507589','COMPLETED',3,6,0,6,0,0,0,0,'COMPLETED','','2027-01-02 15:06:48.507630');
INSERT INTO `batch_step_execution` VALUES (3,2,'import',3,'2027-01-02 15:06:49.302023','2027-01-02 15:06:49.302023','2027-01-02 15:06:49.342375','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:49.351521');
INSERT INTO `batch_step_execution` VALUES (4,2,'export',4,'2027-01-02 15:06:49.593827','2027-01-02 15:06:49.593827','2027-01-02 15:06:49.636748','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:49.638918');
INSERT INTO `batch_step_execution` VALUES (5,2,'export',5,'2027-01-02 15:06:49.923832','2027-01-02 15:06:49.923832','2027-01-02 15:06:49.973712','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:49.980265');
INSERT INTO `batch_step_execution` VALUES (6,2,'export',6,'2027-01-02 15:06:50.187481','2027-01-02 15:06:50.187481','2027-01-02 15:06:50.237150','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:50.242243');
INSERT INTO `batch_step_execution` VALUES (7,2,'export',7,'2027-01-02 15:06:50.424736','2027-01-02 15:06:50.424736','2027-01-02 15:06:50.473209','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:50.475644');
INSERT INTO `batch_step_execution` VALUES (8,2,'export',8,'2027-01-02 15:06:50.660978','2027-01-02 15:06:50.660978','2027-01-02 15:06:50.742649','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:50.747750');
INSERT INTO `batch_step_execution` VALUES (9,2,'export',9,'2027-01-02 15:06:50.934076','2027-01-02 15:06:50.934076','2027-01-02 15:06:50.993225','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:50.993571');
INSERT INTO `batch_step_execution` VALUES (10,2,'load',10,'2027-01-02 15:06:51.223558','2027-01-02 15:06:51.223558','2027-01-02 15:06:51.632155','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:51.643877');
INSERT INTO `batch_step_execution` VALUES (11,2,'load',11,'2027-01-02 15:06:51.904085','2027-01-02 15:06:51.904085','2027-01-02 15:06:51.937726','FAILED',1,2,0,2,0,0,0,1,'FAILED','OSError: The disk is full.\n\nTraceback (most recent call last):\n  File \"batchmeta/engine/flow.py\", line 151, in _execute\n    body(state)\n  File \"batchmeta/engine/run.py\", line 150, in <lambda>\n    return self._flow.run(rules, lambda state: ChunkLoop(plan, state, self._emit).run())\n                                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/engine/chunks.py\", line 117, in run\n    self._chunks()\n  File \"batchmeta/engine/chunks.py\", line 130, in _chunks\n    self._session.check_stop()\n  File \"batchmeta/engine/session.py\", line 76, in check_stop\n    status = self.repository.status(self.execution.id)\n             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/repository/orm_queries.py\", line 32, in status\n    status: str | None = compiled.get(JobExecution, \"status\", pk=execution_id)\n                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"batchmeta/models/compiled.py\", line 25, in get\n    cursor.execute(*_bound(model, {}, where, name))\n  File \"django/db/backends/utils.py\", line 79, in execute\n    return self._execute_with_wrappers(\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"django/db/backends/utils.py\", line 92, in _execute_with_wrappers\n    return executor(sql, params, many, context)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/release/office/storing.py\", line 133, in execute\n    raise errors.pop()\nOSError: The disk is full.\n','2027-01-02 15:06:51.938611');
CREATE TABLE `batch_step_execution_context` (
  `step_execution_id` bigint(20) NOT NULL,
  `short_context` varchar(2500) NOT NULL,
  `serialized_context` longtext DEFAULT NULL,
  PRIMARY KEY (`step_execution_id`),
  CONSTRAINT `batch_step_execution_step_execution_id_95a2584b_fk_batch_ste` FOREIGN KEY (`step_execution_id`) REFERENCES `batch_step_execution` (`step_execution_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `batch_step_execution_context` VALUES (1,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[83,7,[\"java.lang.Long\",2737746943]]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a CSV file\",\"header line\":1}],\"batchmeta.progress\":1.0,\"batchmeta.row_counts\":\"step 1: 6 created, 0 updated, 0 unchanged\"}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (2,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[72,6,[\"java.lang.Long\",4076870722]]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a custom reader\"}],\"batchmeta.progress\":1.0,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":2,\"length\":91,\"checksum\":1065200207,\"path\":\"storage://default/batchmeta-exports/2-ce1d1aced3ca8b9cd868c8350c5681e0/articles.csv\",\"format\":[\"java.util.HashMap\",{\"kind\":\"CSV\",\"delimiter\":\",\",\"encoding\":\"utf-8-sig\",\"escape_formulas\":true,\"null_value\":\"\",\"json_columns\":[\"java.util.ArrayList\",[]],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}]]],\"batchmeta.outputs\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"file\":\"storage://default/batchmeta-exports/2-ce1d1aced3ca8b9cd868c8350c5681e0/articles.csv\",\"size\":91,\"checksum\":1065200207}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (3,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[3,[\"java.lang.Long\",3296622543]]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a workbook\",\"header line\":1}],\"batchmeta.progress\":0.42857142857142855,\"batchmeta.row_counts\":\"step 3: 2 created, 0 updated, 0 unchanged\",\"batchmeta.field_names\":[\"java.util.ArrayList\",[\"tag\",\"number\"]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (4,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[24,2,603411456]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a custom reader\"}],\"batchmeta.progress\":1.0,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":4,\"length\":39,\"checksum\":1368006128,\"path\":\"storage://default/batchmeta-exports/4-a5bd3b4b91ea77ccdcb5569e026cb623/articles.csv\",\"format\":[\"java.util.HashMap\",{\"kind\":\"CSV\",\"delimiter\":\",\",\"encoding\":\"utf-8-sig\",\"escape_formulas\":true,\"null_value\":\"\",\"json_columns\":[\"java.util.ArrayList\",[]],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (5,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[24,2,603411456]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a custom reader\"}],\"batchmeta.progress\":1.0,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":5,\"length\":46,\"checksum\":443104042,\"path\":\"storage://default/batchmeta-exports/5-d277e43663e5a4ebe4511e40de7f4f60/articles.xlsx\",\"format\":[\"java.util.HashMap\",{\"kind\":\"xlsx\",\"json_columns\":[\"java.util.ArrayList\",[]],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]],\"rows\":2}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (6,'{\"batchmeta.position\":[\"java.util.HashMap\",{\"order\":\"sku,id\",\"key\":[\"java.util.ArrayList\",[\"A2\",2]],\"count\":2}],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a queryset\",\"table\":\"shop_article\",\"database\":\"default\",\"ordering\":\"sku, id\"}],\"batchmeta.progress\":0.3333333333333333,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":6,\"length\":36,\"checksum\":[\"java.lang.Long\",3298233777],\"path\":\"storage://default/batchmeta-exports/6-3290f2a560efec814226955e6413b822/articles.csv.gz\",\"format\":[\"java.util.HashMap\",{\"kind\":\"CSV\",\"delimiter\":\",\",\"encoding\":\"utf-8\",\"escape_formulas\":true,\"null_value\":\"\",\"json_columns\":[\"java.util.ArrayList\",[]]}],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (7,'{\"batchmeta.position\":[\"java.util.HashMap\",{\"order\":\"sku,id\",\"key\":[\"java.util.ArrayList\",[\"A2\",2]],\"count\":2}],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a queryset\",\"table\":\"shop_article\",\"database\":\"default\",\"ordering\":\"sku, id\"}],\"batchmeta.progress\":0.3333333333333333,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":7,\"length\":68,\"checksum\":[\"java.lang.Long\",3078958215],\"path\":\"storage://default/batchmeta-exports/7-0883fdcac48bdb054839b2109933c3d7/articles.jsonl\",\"format\":[\"java.util.HashMap\",{\"kind\":\"JSON Lines\"}]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (8,'{\"batchmeta.position\":[\"java.util.HashMap\",{\"order\":\"sku,id\",\"key\":[\"java.util.ArrayList\",[\"A2\",2]],\"count\":2}],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a queryset\",\"table\":\"shop_article\",\"database\":\"default\",\"ordering\":\"sku, id\"}],\"batchmeta.progress\":0.3333333333333333,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":8,\"length\":448,\"checksum\":[\"java.lang.Long\",3230873947],\"path\":\"storage://default/batchmeta-exports/8-d4ea7206075772c9b8c445dd66ec874c/articles.parquet\",\"format\":[\"java.util.HashMap\",{\"kind\":\"Parquet\",\"types\":[\"java.util.HashMap\",{}],\"json_columns\":[\"java.util.ArrayList\",[]]}],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]]}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (9,'{\"batchmeta.position\":[\"java.util.HashMap\",{\"order\":\"sku,id\",\"key\":[\"java.util.ArrayList\",[\"A2\",2]],\"count\":2}],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a queryset\",\"table\":\"shop_article\",\"database\":\"default\",\"ordering\":\"sku, id\"}],\"batchmeta.progress\":0.3333333333333333,\"batchmeta.files\":[\"java.util.ArrayList\",[[\"java.util.HashMap\",{\"execution\":9,\"length\":46,\"checksum\":443104042,\"path\":\"storage://default/batchmeta-exports/9-15255f99a1aa4c5010df12627c07127b/articles.xlsx\",\"format\":[\"java.util.HashMap\",{\"kind\":\"xlsx\",\"json_columns\":[\"java.util.ArrayList\",[]]}],\"header\":[\"java.util.ArrayList\",[\"sku\",\"name\"]],\"rows\":2}]]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (10,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[2,[\"java.lang.Long\",3042825034]]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a Parquet file\"}],\"batchmeta.progress\":0.3333333333333333,\"batchmeta.row_counts\":\"step 10: 2 created, 0 updated, 0 unchanged\",\"batchmeta.field_names\":[\"java.util.ArrayList\",[\"id\",\"tag\",\"number\"]]}',NULL);
INSERT INTO `batch_step_execution_context` VALUES (11,'{\"batchmeta.position\":[\"java.util.Arrays$ArrayList\",[23,3,[\"java.lang.Long\",2808059826]]],\"batchmeta.position_basis\":[\"java.util.HashMap\",{\"kind\":\"a CSV file\",\"header line\":1}],\"batchmeta.progress\":0.48936170212765956,\"batchmeta.row_counts\":\"step 11: 2 created, 0 updated, 0 unchanged\",\"batchmeta.field_names\":[\"java.util.ArrayList\",[\"id\",\"tag\",\"number\"]]}',NULL);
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
INSERT INTO `batch_step_execution_seq` VALUES (12,1,9223372036854775806,1,1,0,0,0);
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
  `stopping` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `django_admin_log` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `action_time` datetime(6) NOT NULL,
  `object_id` longtext DEFAULT NULL,
  `object_repr` varchar(200) NOT NULL,
  `action_flag` smallint(5) unsigned NOT NULL CHECK (`action_flag` >= 0),
  `change_message` longtext NOT NULL,
  `content_type_id` int(11) DEFAULT NULL,
  `user_id` int(11) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `django_admin_log_content_type_id_c4bce8eb_fk_django_co` (`content_type_id`),
  KEY `django_admin_log_user_id_c564eba6_fk_auth_user_id` (`user_id`),
  CONSTRAINT `django_admin_log_content_type_id_c4bce8eb_fk_django_co` FOREIGN KEY (`content_type_id`) REFERENCES `django_content_type` (`id`),
  CONSTRAINT `django_admin_log_user_id_c564eba6_fk_auth_user_id` FOREIGN KEY (`user_id`) REFERENCES `auth_user` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=11 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `django_admin_log` VALUES (1,'2027-01-02 15:06:46.957448','1','preview:import:shop.sale 1',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (2,'2027-01-02 15:06:47.497337','2','preview:import:shop.sale 2',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (3,'2027-01-02 15:06:48.056605','3','import:shop.sale 3',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (4,'2027-01-02 15:06:48.111828','4','export:shop.article 4',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (5,'2027-01-02 15:06:48.905374','5','preview:import:shop.sale 5',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (6,'2027-01-02 15:06:49.228305','6','import:shop.sale 6',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (7,'2027-01-02 15:06:49.476771','7','export:shop.article 7',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (8,'2027-01-02 15:06:49.806583','8','export:shop.article 8',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (9,'2027-01-02 15:06:52.395669','16','preview:import:shop.article 16',1,'Launched',1,1);
INSERT INTO `django_admin_log` VALUES (10,'2027-01-02 15:06:52.612050','17','import:shop.article 17',1,'Launched',1,1);
CREATE TABLE `django_content_type` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `app_label` varchar(100) NOT NULL,
  `model` varchar(100) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `django_content_type_app_label_model_76bd3d3b_uniq` (`app_label`,`model`)
) ENGINE=InnoDB AUTO_INCREMENT=29 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `django_content_type` VALUES (23,'admin','logentry');
INSERT INTO `django_content_type` VALUES (25,'auth','group');
INSERT INTO `django_content_type` VALUES (24,'auth','permission');
INSERT INTO `django_content_type` VALUES (26,'auth','user');
INSERT INTO `django_content_type` VALUES (13,'batchmeta','catalogue');
INSERT INTO `django_content_type` VALUES (19,'batchmeta','child');
INSERT INTO `django_content_type` VALUES (17,'batchmeta','deadline');
INSERT INTO `django_content_type` VALUES (18,'batchmeta','fanout');
INSERT INTO `django_content_type` VALUES (20,'batchmeta','instancealias');
INSERT INTO `django_content_type` VALUES (1,'batchmeta','job');
INSERT INTO `django_content_type` VALUES (3,'batchmeta','jobexecution');
INSERT INTO `django_content_type` VALUES (7,'batchmeta','jobexecutioncontext');
INSERT INTO `django_content_type` VALUES (2,'batchmeta','jobinstance');
INSERT INTO `django_content_type` VALUES (4,'batchmeta','jobparameter');
INSERT INTO `django_content_type` VALUES (14,'batchmeta','label');
INSERT INTO `django_content_type` VALUES (15,'batchmeta','logline');
INSERT INTO `django_content_type` VALUES (12,'batchmeta','overview');
INSERT INTO `django_content_type` VALUES (10,'batchmeta','queue');
INSERT INTO `django_content_type` VALUES (16,'batchmeta','ratewindow');
INSERT INTO `django_content_type` VALUES (11,'batchmeta','schedule');
INSERT INTO `django_content_type` VALUES (8,'batchmeta','skippeditem');
INSERT INTO `django_content_type` VALUES (5,'batchmeta','stepexecution');
INSERT INTO `django_content_type` VALUES (6,'batchmeta','stepexecutioncontext');
INSERT INTO `django_content_type` VALUES (9,'batchmeta','worker');
INSERT INTO `django_content_type` VALUES (27,'contenttypes','contenttype');
INSERT INTO `django_content_type` VALUES (28,'sessions','session');
INSERT INTO `django_content_type` VALUES (22,'shop','article');
INSERT INTO `django_content_type` VALUES (21,'shop','sale');
CREATE TABLE `django_migrations` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `app` varchar(255) NOT NULL,
  `name` varchar(255) NOT NULL,
  `applied` datetime(6) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=22 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `django_migrations` VALUES (1,'contenttypes','0001_initial','2027-01-02 15:06:36.619001');
INSERT INTO `django_migrations` VALUES (2,'auth','0001_initial','2027-01-02 15:06:37.151289');
INSERT INTO `django_migrations` VALUES (3,'admin','0001_initial','2027-01-02 15:06:37.235404');
INSERT INTO `django_migrations` VALUES (4,'admin','0002_logentry_remove_auto_add','2027-01-02 15:06:37.251890');
INSERT INTO `django_migrations` VALUES (5,'admin','0003_logentry_add_action_flag_choices','2027-01-02 15:06:37.272193');
INSERT INTO `django_migrations` VALUES (6,'contenttypes','0002_remove_content_type_name','2027-01-02 15:06:37.411960');
INSERT INTO `django_migrations` VALUES (7,'auth','0002_alter_permission_name_max_length','2027-01-02 15:06:37.492280');
INSERT INTO `django_migrations` VALUES (8,'auth','0003_alter_user_email_max_length','2027-01-02 15:06:37.559788');
INSERT INTO `django_migrations` VALUES (9,'auth','0004_alter_user_username_opts','2027-01-02 15:06:37.597009');
INSERT INTO `django_migrations` VALUES (10,'auth','0005_alter_user_last_login_null','2027-01-02 15:06:37.659575');
INSERT INTO `django_migrations` VALUES (11,'auth','0006_require_contenttypes_0002','2027-01-02 15:06:37.662963');
INSERT INTO `django_migrations` VALUES (12,'auth','0007_alter_validators_add_error_messages','2027-01-02 15:06:37.688142');
INSERT INTO `django_migrations` VALUES (13,'auth','0008_alter_user_username_max_length','2027-01-02 15:06:37.787756');
INSERT INTO `django_migrations` VALUES (14,'auth','0009_alter_user_last_name_max_length','2027-01-02 15:06:37.867739');
INSERT INTO `django_migrations` VALUES (15,'auth','0010_alter_group_name_max_length','2027-01-02 15:06:37.932834');
INSERT INTO `django_migrations` VALUES (16,'auth','0011_update_proxy_permissions','2027-01-02 15:06:37.955853');
INSERT INTO `django_migrations` VALUES (17,'auth','0012_alter_user_first_name_max_length','2027-01-02 15:06:38.019026');
INSERT INTO `django_migrations` VALUES (18,'batchmeta','0001_initial','2027-01-02 15:06:40.064245');
INSERT INTO `django_migrations` VALUES (19,'batchmeta','0002_columns_and_indexes','2027-01-02 15:06:43.649159');
INSERT INTO `django_migrations` VALUES (20,'batchmeta','0003_tables','2027-01-02 15:06:44.561922');
INSERT INTO `django_migrations` VALUES (21,'sessions','0001_initial','2027-01-02 15:06:44.664097');
CREATE TABLE `django_session` (
  `session_key` varchar(40) NOT NULL,
  `session_data` longtext NOT NULL,
  `expire_date` datetime(6) NOT NULL,
  PRIMARY KEY (`session_key`),
  KEY `django_session_expire_date_a5c62663` (`expire_date`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `django_session` VALUES ('5jzajrm821tb0frm76frpfpm8qz0sq69','.eJxVjEEOwiAQRe_C2hAdSgGX7j0DGZgZqRpISrsy3l2bdKHb_977LxVxXUpcO89xInVWJ3X43RLmB9cN0B3rrenc6jJPSW-K3mnX10b8vOzu30HBXr61lxCEsrPCyRJ5JGcHSn5MBACOWXygwR8TWeDgcLQ2BwNgMHgjKOr9ARMWOMA:1xk0gv:G2cdjrSNsXbGD9zNHgL_2TJ4qNhkwdTH0DTlDBNTID8','2027-01-16 15:06:45.344080');
CREATE TABLE `shop_article` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `sku` varchar(20) NOT NULL,
  `name` varchar(20) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `sku` (`sku`)
) ENGINE=InnoDB AUTO_INCREMENT=8 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shop_article` VALUES (1,'A1','Crème 1');
INSERT INTO `shop_article` VALUES (2,'A2','Crème 2');
INSERT INTO `shop_article` VALUES (3,'A3','Crème 3');
INSERT INTO `shop_article` VALUES (4,'A4','Crème 4');
INSERT INTO `shop_article` VALUES (5,'A5','Crème 5');
INSERT INTO `shop_article` VALUES (6,'A6','Crème 6');
CREATE TABLE `shop_sale` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `tag` varchar(20) NOT NULL,
  `number` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=32 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shop_sale` VALUES (13,'completed',1);
INSERT INTO `shop_sale` VALUES (14,'completed',2);
INSERT INTO `shop_sale` VALUES (15,'completed',3);
INSERT INTO `shop_sale` VALUES (16,'completed',4);
INSERT INTO `shop_sale` VALUES (17,'completed',5);
INSERT INTO `shop_sale` VALUES (18,'completed',6);
INSERT INTO `shop_sale` VALUES (25,'xlsx',1);
INSERT INTO `shop_sale` VALUES (26,'xlsx',2);
INSERT INTO `shop_sale` VALUES (27,'parquet',1);
INSERT INTO `shop_sale` VALUES (28,'parquet',2);
INSERT INTO `shop_sale` VALUES (29,'csv',1);
INSERT INTO `shop_sale` VALUES (30,'csv',2);
INSERT INTO `shop_sale` VALUES (31,'tick',0);
SET foreign_key_checks = 1;
