-- A whole session in format 1, as the release that wrote that format stored it.
PRAGMA application_id = 1279612495;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE activity (id INTEGER PRIMARY KEY CHECK (id = 0), data TEXT);
INSERT INTO "activity" VALUES(0,'{"evaluations":[],"workers":[],"width":2,"cache":{"misses":36,"hits":18}}');
CREATE TABLE agents (id TEXT PRIMARY KEY, code_hash TEXT, files TEXT);
INSERT INTO "agents" VALUES('59a1a8dd4e','59a1a8dd4e6f8c55c72cce69f19a587b1d67a7fb088cafa781bac016249aff31','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return simp(goal)\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=2000)\n"}');
INSERT INTO "agents" VALUES('abbc7180ed','abbc7180ed78e741a5c0f4000fccaa42474c46a77dd47a01f1a4daf3caeffc9f','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return grind_premise(goal) or simp(goal)\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=2000)\n\n\ndef grind_premise(goal):\n    if goal.depth > 0:\n        return None\n    for premise in goal.premises(4):\n        tactics = f\"grind [{premise}]\"\n        if script := goal.close(tactics, limit=1200):\n            return script\n    return None\n"}');
INSERT INTO "agents" VALUES('c85e400c3b','c85e400c3bf91da69073ddbc081a2cfb8e76bd9bf6f790307c614cf83eab14e8','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return grind(goal) or grind_premise(goal) or simp(goal) or norm_cast_grind_premise(goal)\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=2000)\n\n\ndef grind_premise(goal):\n    if goal.depth > 0:\n        return None\n    for premise in goal.premises(4):\n        tactics = f\"grind [{premise}]\"\n        if script := goal.close(tactics, limit=1200):\n            return script\n    return None\n\n\ndef norm_cast_grind_premise(goal):\n    if goal.depth > 0:\n        return None\n    for premise in goal.premises(4):\n        tactics = f\"norm_cast <;> grind [{premise}]\"\n        if script := goal.close(tactics, limit=1500):\n            return script\n    return None\n\n\ndef grind(goal):\n    return goal.close(\"grind\", limit=1200)\n"}');
INSERT INTO "agents" VALUES('7b6cc045af','7b6cc045afdeb07dd0abfbbf24a3511a3511078ec3880732daa4e070adb9ef92','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return norm_cast_grind_premise(goal) or simp(goal) or grind(goal)\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=1000)\n\n\ndef norm_cast_grind_premise(goal):\n    if goal.depth > 0:\n        return None\n    for premise in goal.premises(4):\n        tactics = f\"norm_cast <;> grind [{premise}]\"\n        if script := goal.close(tactics, limit=1500):\n            return script\n    return None\n\n\ndef grind(goal):\n    return goal.close(\"grind\", limit=2400)\n"}');
CREATE TABLE attempts (
    agent TEXT, terms TEXT, task TEXT, outcome TEXT, reason TEXT, message TEXT, heartbeats INTEGER,
    tokens INTEGER, seconds REAL, lemmas TEXT, proof TEXT, theorem TEXT, axioms TEXT,
    lemmas_used INTEGER, depth INTEGER, errors TEXT, proof_context TEXT, tools TEXT,
    UNIQUE (agent, terms, task)
);
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','7d0a78a93eec22c5','rejected','no_proof','The agent offered no proof',7,0,1.4925,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,7,false],"prove":[1,7,false],"simp":[1,7,false]}');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','47c69ca613c39a3d','rejected','no_proof','The agent offered no proof',10,0,1.695,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,10,false],"prove":[1,10,false],"simp":[1,10,false]}');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','df27f3ef170db6c0','solved','','',31,0,2.3188,'','by
  simp','form0_3','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','833c44151ea605d5','solved','','',28,0,2.336,'','by
  simp','form0_5','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,14,false],"prove":[1,14,false],"simp":[1,14,true]}');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','b50235ff670ad0a5','rejected','no_proof','The agent offered no proof',7,0,0.0211,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,7,false],"prove":[1,7,false],"simp":[1,7,false]}');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','e7fb2669013751d3','solved','','',28,0,0.0254,'','by
  simp','form0_1','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,14,false],"prove":[1,14,false],"simp":[1,14,true]}');
INSERT INTO "attempts" VALUES('abbc7180ed','00e8f926','dde041428f8a494e','rejected','no_proof','The agent offered no proof',28,0,1.3808,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,28,false],"prove":[1,28,false],"grind_premise":[1,22,false],"simp":[1,6,false]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','dde041428f8a494e','solved','','',25,0,0.0235,'','by
  grind','leanevo_smoke','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,12,false],"prove":[1,12,false],"grind":[1,12,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','7d0a78a93eec22c5','solved','','',114,0,0.0711,'','by
  grind','form1_2','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,57,false],"prove":[1,57,false],"grind":[1,57,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','47c69ca613c39a3d','solved','','',114,0,0.0715,'','by
  grind','form1_3','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,57,false],"prove":[1,57,false],"grind":[1,57,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','833c44151ea605d5','solved','','',24,0,0.0213,'','by
  grind','form0_5','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,12,false],"prove":[1,12,false],"grind":[1,12,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','df27f3ef170db6c0','solved','','',24,0,0.0144,'','by
  grind','form0_3','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,12,false],"prove":[1,12,false],"grind":[1,12,true]}');
INSERT INTO "attempts" VALUES('abbc7180ed','00e8f926','7d0a78a93eec22c5','rejected','no_proof','The agent offered no proof',29,0,0.0116,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,29,false],"prove":[1,29,false],"grind_premise":[1,22,false],"simp":[1,7,false]}');
INSERT INTO "attempts" VALUES('abbc7180ed','00e8f926','47c69ca613c39a3d','rejected','no_proof','The agent offered no proof',32,0,0.0088,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,32,false],"prove":[1,32,false],"grind_premise":[1,22,false],"simp":[1,10,false]}');
INSERT INTO "attempts" VALUES('abbc7180ed','00e8f926','833c44151ea605d5','solved','','',50,0,0.0084,'','by
  simp','form0_5','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,36,false],"prove":[1,36,false],"grind_premise":[1,22,false],"simp":[1,14,true]}');
INSERT INTO "attempts" VALUES('abbc7180ed','00e8f926','df27f3ef170db6c0','solved','','',53,0,0.0093,'','by
  simp','form0_3','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,38,false],"prove":[1,38,false],"grind_premise":[1,22,false],"simp":[1,16,true]}');
INSERT INTO "attempts" VALUES('7b6cc045af','00e8f926','dde041428f8a494e','solved','','',53,0,0.0148,'','by
  grind','leanevo_smoke','["Classical.choice","Quot.sound","propext"]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,40,false],"prove":[1,40,false],"norm_cast_grind_premise":[1,22,false],"simp":[1,6,false],"grind":[1,12,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','e6fe2cfe809aecf8','solved','','',24,0,0.0252,'','by
  grind','form0_2','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,12,false],"prove":[1,12,false],"grind":[1,12,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','e7fb2669013751d3','solved','','',24,0,0.0268,'','by
  grind','form0_1','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,12,false],"prove":[1,12,false],"grind":[1,12,true]}');
INSERT INTO "attempts" VALUES('c85e400c3b','00e8f926','b50235ff670ad0a5','solved','','',114,0,0.0862,'','by
  grind','form1_4','["Classical.choice","Quot.sound","propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  grind"}],"edges":[["root","root.0"]]}','{"solve":[1,57,false],"prove":[1,57,false],"grind":[1,57,true]}');
CREATE TABLE benchmarks (
    branch TEXT, version INTEGER, generation INTEGER, coefficient REAL, tasks TEXT, swaps TEXT,
    UNIQUE (branch, version)
);
INSERT INTO "benchmarks" VALUES('main',0,0,1.0,'["833c44151ea605d5","df27f3ef170db6c0","7d0a78a93eec22c5","47c69ca613c39a3d"]','[]');
INSERT INTO "benchmarks" VALUES('main',1,1,1.0,'["e6fe2cfe809aecf8","df27f3ef170db6c0","7d0a78a93eec22c5","47c69ca613c39a3d"]','[{"retired":"833c44151ea605d5","added":"e6fe2cfe809aecf8","reason":"all solved it; mastery of L1 is 1.00 ≥ 0.7, no L2 task is left, so L1 from form"}]');
CREATE TABLE branches (name TEXT PRIMARY KEY, root TEXT, source TEXT);
INSERT INTO "branches" VALUES('main','59a1a8dd4e','');
CREATE TABLE charges (
    branch TEXT, key TEXT, purpose TEXT, heartbeats INTEGER, tokens INTEGER, usd REAL, search TEXT,
    UNIQUE (branch, key)
);
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/7d0a78a93eec22c5','benchmark',7,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/47c69ca613c39a3d','benchmark',10,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/df27f3ef170db6c0','benchmark',31,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/833c44151ea605d5','benchmark',28,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/b50235ff670ad0a5','validation',7,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/e7fb2669013751d3','validation',28,0,0.0,'');
INSERT INTO "charges" VALUES('main','1.1/planning/0','planning',12,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/abbc7180ed/00e8f926/dde041428f8a494e','smoke',28,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/draft/12','draft',100,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/c85e400c3b/00e8f926/dde041428f8a494e','smoke',25,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/draft/140','draft',100,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/265','planning',17,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/setup/282','setup',50,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/c85e400c3b/00e8f926/7d0a78a93eec22c5','check',114,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/c85e400c3b/00e8f926/47c69ca613c39a3d','check',114,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/c85e400c3b/00e8f926/833c44151ea605d5','check',24,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/c85e400c3b/00e8f926/df27f3ef170db6c0','check',24,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/608','planning',15,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/abbc7180ed/00e8f926/7d0a78a93eec22c5','check',29,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/abbc7180ed/00e8f926/47c69ca613c39a3d','check',32,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/abbc7180ed/00e8f926/833c44151ea605d5','check',50,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/abbc7180ed/00e8f926/df27f3ef170db6c0','check',53,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/787','planning',13,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/7b6cc045af/00e8f926/dde041428f8a494e','smoke',53,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/draft/800','draft',100,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/953','planning',11,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','/c85e400c3b/00e8f926/e6fe2cfe809aecf8','recalibration',24,0,0.0,'');
INSERT INTO "charges" VALUES('main','/c85e400c3b/00e8f926/e7fb2669013751d3','validation',24,0,0.0,'');
INSERT INTO "charges" VALUES('main','/c85e400c3b/00e8f926/b50235ff670ad0a5','validation',114,0,0.0,'');
CREATE TABLE commands (branch TEXT, kind TEXT);
CREATE TABLE drafts (
    branch TEXT, stream TEXT, generation INTEGER, parent TEXT, child TEXT, drafter TEXT,
    intent TEXT, refusal TEXT, detail TEXT, search TEXT, tokens INTEGER,
    UNIQUE (branch, stream)
);
INSERT INTO "drafts" VALUES('main','1.1/0',1,'59a1a8dd4e','abbc7180ed','synthesis','add grind_premise (`grind [{premise}]`); set the limit of simp from 2000 to 1000; set the limit of simp from 1000 to 2000','','','1.1',0);
INSERT INTO "drafts" VALUES('main','1.1/1',1,'abbc7180ed','c85e400c3b','synthesis','add norm_cast_grind_premise (`norm_cast <;> grind [{premise}]`); add grind (`grind`)','','','1.1',0);
INSERT INTO "drafts" VALUES('main','1.1/c85e400c3b',1,'59a1a8dd4e','c85e400c3b','synthesis','add grind_premise (`grind [{premise}]`); set the limit of simp from 2000 to 1000; set the limit of simp from 1000 to 2000; add norm_cast_grind_premise (`norm_cast <;> grind [{premise}]`); add grind (`grind`)','','','',0);
INSERT INTO "drafts" VALUES('main','1.1/abbc7180ed',1,'59a1a8dd4e','abbc7180ed','synthesis','add grind_premise (`grind [{premise}]`); set the limit of simp from 2000 to 1000; set the limit of simp from 1000 to 2000','','','',0);
INSERT INTO "drafts" VALUES('main','1.1/2',1,'c85e400c3b','7b6cc045af','synthesis','order the tools by yield; drop grind_premise; set the limit of simp from 2000 to 1000; set the limit of grind from 1200 to 2400','','','1.1',0);
CREATE TABLE error_counts (error TEXT PRIMARY KEY, count INTEGER);
INSERT INTO "error_counts" VALUES('no_progress',7);
CREATE TABLE events (branch TEXT, kind TEXT, data TEXT, time REAL);
INSERT INTO "events" VALUES('','verifier','{"fingerprint":"403a4596ea3f1a0d8f9f1bffc67d209a426bf1f58a2efeb3b03fb0f8d628acc2","toolchain":"Lean 4.33.0 (5da8a13c67)","leanevo":"0.1.0"}',1.7990606332744035721e+09);
INSERT INTO "events" VALUES('main','state','{"state":"running","reason":""}',1.79906063328424143787e+09);
INSERT INTO "events" VALUES('main','search_ended','{"search":"1.1","result":"c85e400c3b","gain":50.0,"costs":{"planning":68,"draft":300,"smoke":106,"setup":50,"check":440},"unfinished":0,"invalid_drafts":0,"elapsed":964.0,"worker_seconds":0.21639999999999998,"seconds":1.6972363739998855}',1.7990606373477826119e+09);
INSERT INTO "events" VALUES('main','state','{"state":"finished","reason":"It has run its 1 generations."}',1.79906063746393918992e+09);
CREATE TABLE generations (
    branch TEXT, number INTEGER, champion TEXT, rate REAL, normalised REAL, validation REAL,
    benchmark INTEGER, coefficient REAL, heartbeats INTEGER, tokens INTEGER, usd REAL, time REAL,
    UNIQUE (branch, number)
);
INSERT INTO "generations" VALUES('main',0,'59a1a8dd4e',0.5,0.5,0.5,0,1.0,111,0,0.0,1.79906063564983415602e+09);
INSERT INTO "generations" VALUES('main',1,'c85e400c3b',1.0,1.0,1.0,1,1.0,1237,0,0.0,1.79906063746334171291e+09);
CREATE TABLE improvers (
    branch TEXT, version INTEGER, since INTEGER, weights TEXT, report TEXT,
    UNIQUE (branch, version)
);
INSERT INTO "improvers" VALUES('main',0,0,'{"format":1,"warmed_up":false,"rounds":0,"scorer":{},"policy":{},"drafter":{}}','{}');
CREATE TABLE members (
    branch TEXT, agent TEXT, parent TEXT, generation INTEGER, benchmark INTEGER, solved INTEGER,
    total INTEGER, drafter TEXT, bonus REAL,
    UNIQUE (branch, agent)
);
INSERT INTO "members" VALUES('main','59a1a8dd4e',NULL,0,0,2,4,'',0.0);
INSERT INTO "members" VALUES('main','c85e400c3b','59a1a8dd4e',1,0,4,4,'synthesis',0.0);
INSERT INTO "members" VALUES('main','abbc7180ed','59a1a8dd4e',1,0,2,4,'synthesis',0.0);
CREATE TABLE plans (
    branch TEXT, generation INTEGER, search TEXT, number INTEGER, menu TEXT, choice TEXT,
    UNIQUE (branch, generation, search, number)
);
INSERT INTO "plans" VALUES('main',1,'1.1',0,'[["DRAFT 2 deep from 59a1a8",13.014533216579004,0.9998732543804246],["DRAFT 1 deep from 59a1a8",10.771232785993655,0.0001267456195754782],["ACCEPT 59a1a8",0.0,2.4625502974368284e-23]]','DRAFT 2 deep from 59a1a8');
INSERT INTO "plans" VALUES('main',1,'1.1',1,'[["VERIFY the last 4 of c85e40",12.773469042292586,0.9999966896032104],["VERIFY 1 of c85e40",9.51384200517654,2.174935697122018e-6],["DRAFT 1 deep from abbc71",9.255391016790847,7.735191478667438e-7],["DRAFT 1 deep from 59a1a8",8.933267102265045,2.1324777798333094e-7],["VERIFY 1 of abbc71",8.665503605717356,7.306875012941606e-8],["DRAFT 1 deep from c85e40",8.527519624988956,4.207546777003579e-8],["VERIFY the last 4 of abbc71",8.470912245194974,3.3549948840531535e-8],["ACCEPT 59a1a8",0.0,6.459666295783502e-23]]','VERIFY the last 4 of c85e40');
INSERT INTO "plans" VALUES('main',1,'1.1',2,'[["VERIFY the last 4 of abbc71",3.5044840438988025,0.9965831190884858],["VERIFY 1 of abbc71",2.081090591152572,0.0033560300282680787],["DRAFT 1 deep from c85e40",0.9945009955531725,0.000043473677160357114],["DRAFT 1 deep from abbc71",0.7532581307303563,0.000016563213352914048],["ACCEPT c85e40",0.0,8.13956503576977e-7],["DRAFT 1 deep from 59a1a8",-2.5049485328232977,3.6229296139123315e-11]]','VERIFY the last 4 of abbc71');
INSERT INTO "plans" VALUES('main',1,'1.1',3,'[["DRAFT 1 deep from c85e40",0.353733852883678,0.8045385196020393],["ACCEPT c85e40",0.0,0.1954556370984839],["DRAFT 1 deep from 59a1a8",-2.7708995744901017,3.0026355343263637e-6],["DRAFT 1 deep from abbc71",-2.784762726339011,2.8406639425689195e-6]]','DRAFT 1 deep from c85e40');
INSERT INTO "plans" VALUES('main',1,'1.1',4,'[["ACCEPT c85e40",0.0,0.513281865141361],["VERIFY 1 of 7b6cc0",-0.013284990416124728,0.48671813485863896]]','ACCEPT c85e40');
CREATE TABLE replies (
    key TEXT PRIMARY KEY, model TEXT, text TEXT, problem TEXT, tokens INTEGER, usd REAL
);
CREATE TABLE searches (
    branch TEXT, name TEXT, generation INTEGER, root TEXT, cap INTEGER, improver INTEGER,
    UNIQUE (branch, name)
);
INSERT INTO "searches" VALUES('main','1.1',1,'59a1a8dd4e',3200,0);
CREATE TABLE settings (branch TEXT, settings TEXT, digest TEXT);
INSERT INTO "settings" VALUES('main','{"preset":"default","seed":0,"tasks":["tasks.jsonl"],"project":null,"start":null,"generations":1,"search":"speculative","parents":"weighted","lemma_reward":0.0,"references":true,"searches":1,"effort":3.0,"search_drafts":3,"lanes":4,"cost_weight":0.1,"time_weight":0.05,"improver":"untrained","train_every":0,"group":3,"children":4,"tries":10,"width":1,"drafters":[],"note":"","level_mix":[38,30,8],"pool_size":null,"gamma":0.3,"tau":0.7,"kappa":1,"swaps":"mastery","sigma":1,"epsilon":0.1,"rerun_champion":false,"task_heartbeats":2000,"task_tokens":64000,"draft_tokens":200000,"attempt_seconds":1200.0,"max_heartbeats":null,"max_tokens":null,"max_usd":null,"model":null,"api_base":null,"price":null,"drafter_model":null,"drafter_api_base":null,"drafter_price":null,"temperature":0.0,"reply_tokens":4096,"call_seconds":600.0,"concurrency":8,"workers":null,"lean_memory_gb":null,"check_seconds":60.0,"sandbox":true}','2f063993f3571d5c57864ed908ce80ca5c709e7c285696d83ea287cb522ca996');
CREATE TABLE sources (id TEXT PRIMARY KEY, text TEXT, proofs_checked INTEGER);
INSERT INTO "sources" VALUES('7f6ccf4a3a3349a9d65ea9a58a03ba79','
',0);
CREATE TABLE spent (branch TEXT PRIMARY KEY, heartbeats INTEGER, tokens INTEGER, usd REAL);
INSERT INTO "spent" VALUES('main',1237,0,0.0);
CREATE TABLE steps (
    agent TEXT, terms TEXT, task TEXT, number INTEGER, call TEXT, place TEXT, sent TEXT,
    arguments TEXT, error TEXT, answer TEXT, heartbeats INTEGER, tokens INTEGER,
    UNIQUE (agent, terms, task, number)
);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','df27f3ef170db6c0',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','833c44151ea605d5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',14,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','7d0a78a93eec22c5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','47c69ca613c39a3d',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',10,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','df27f3ef170db6c0',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','833c44151ea605d5',1,'check','','by
  simp','{}','','solved',14,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','e7fb2669013751d3',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',14,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','b50235ff670ad0a5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','e7fb2669013751d3',1,'check','','by
  simp','{}','','solved',14,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','dde041428f8a494e',0,'premises','tactics.py:15:grind_premise','','{}','','',22,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','dde041428f8a494e',1,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',6,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','dde041428f8a494e',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','dde041428f8a494e',1,'check','','by
  grind','{}','','solved',13,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','7d0a78a93eec22c5',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',57,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','7d0a78a93eec22c5',1,'check','','by
  grind','{}','','solved',57,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','47c69ca613c39a3d',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',57,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','47c69ca613c39a3d',1,'check','','by
  grind','{}','','solved',57,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','833c44151ea605d5',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','833c44151ea605d5',1,'check','','by
  grind','{}','','solved',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','df27f3ef170db6c0',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','df27f3ef170db6c0',1,'check','','by
  grind','{}','','solved',12,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','7d0a78a93eec22c5',0,'premises','tactics.py:15:grind_premise','','{}','','',22,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','7d0a78a93eec22c5',1,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','47c69ca613c39a3d',0,'premises','tactics.py:15:grind_premise','','{}','','',22,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','47c69ca613c39a3d',1,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',10,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','833c44151ea605d5',0,'premises','tactics.py:15:grind_premise','','{}','','',22,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','833c44151ea605d5',1,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',14,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','833c44151ea605d5',2,'check','','by
  simp','{}','','solved',14,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','df27f3ef170db6c0',0,'premises','tactics.py:15:grind_premise','','{}','','',22,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','df27f3ef170db6c0',1,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('abbc7180ed','00e8f926','df27f3ef170db6c0',2,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('7b6cc045af','00e8f926','dde041428f8a494e',0,'premises','tactics.py:15:norm_cast_grind_premise','','{}','','',22,0);
INSERT INTO "steps" VALUES('7b6cc045af','00e8f926','dde041428f8a494e',1,'run','tactics.py:9:simp','simp','{"limit":1000}','no_progress','`simp` made no progress',6,0);
INSERT INTO "steps" VALUES('7b6cc045af','00e8f926','dde041428f8a494e',2,'run','tactics.py:23:grind','grind','{"limit":2400}','','0 goals',12,0);
INSERT INTO "steps" VALUES('7b6cc045af','00e8f926','dde041428f8a494e',3,'check','','by
  grind','{}','','solved',13,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','e6fe2cfe809aecf8',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','e6fe2cfe809aecf8',1,'check','','by
  grind','{}','','solved',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','e7fb2669013751d3',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','e7fb2669013751d3',1,'check','','by
  grind','{}','','solved',12,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','b50235ff670ad0a5',0,'run','tactics.py:33:grind','grind','{"limit":1200}','','0 goals',57,0);
INSERT INTO "steps" VALUES('c85e400c3b','00e8f926','b50235ff670ad0a5',1,'check','','by
  grind','{}','','solved',57,0);
CREATE TABLE tasks (
    id TEXT PRIMARY KEY, name TEXT, source TEXT, "offset" INTEGER, statement TEXT, split TEXT,
    level INTEGER, domain TEXT, origin TEXT, reference TEXT, problem TEXT
);
INSERT INTO "tasks" VALUES('7d0a78a93eec22c5','form1_2','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form1_2 (a b : Nat) (h : a + 2 < b) : a < b','train',2,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('833c44151ea605d5','form0_5','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form0_5 (a : Nat) : a + 5 + 0 = a + 5','train',1,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('47c69ca613c39a3d','form1_3','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form1_3 (a b : Nat) (h : a + 3 < b) : a < b','train',2,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('df27f3ef170db6c0','form0_3','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form0_3 (a : Nat) : a + 3 + 0 = a + 3','train',1,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('e2c72a54336d99b7','form1_5','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form1_5 (a b : Nat) (h : a + 5 < b) : a < b','train',3,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('e6fe2cfe809aecf8','form0_2','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form0_2 (a : Nat) : a + 2 + 0 = a + 2','train',1,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('e7fb2669013751d3','form0_1','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form0_1 (a : Nat) : a + 1 + 0 = a + 1','validation',1,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('cc30a4075e94ae24','form1_1','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form1_1 (a b : Nat) (h : a + 1 < b) : a < b','held-out',2,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('f34db4b7bda3e43b','form0_4','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form0_4 (a : Nat) : a + 4 + 0 = a + 4','held-out',1,'form','tasks.jsonl','','');
INSERT INTO "tasks" VALUES('b50235ff670ad0a5','form1_4','7f6ccf4a3a3349a9d65ea9a58a03ba79',1,'theorem form1_4 (a b : Nat) (h : a + 4 < b) : a < b','validation',2,'form','tasks.jsonl','','');
CREATE INDEX drafts_by_child ON drafts (child);
CREATE INDEX charges_by_search ON charges (branch, search) WHERE search != '';
CREATE INDEX events_by_kind ON events (kind, branch);
CREATE TRIGGER add_up_charges AFTER INSERT ON charges BEGIN
    INSERT INTO spent VALUES (new.branch, new.heartbeats, new.tokens, new.usd)
    ON CONFLICT DO UPDATE SET heartbeats = heartbeats + new.heartbeats,
        tokens = tokens + new.tokens, usd = round(usd + new.usd, 12);
END;
CREATE TRIGGER count_errors AFTER INSERT ON steps WHEN new.error != '' BEGIN
    INSERT INTO error_counts VALUES (new.error, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
COMMIT;
PRAGMA journal_mode = wal;
