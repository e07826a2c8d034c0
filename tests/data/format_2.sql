-- A whole session in format 2, as the release that wrote that format stored it.
PRAGMA application_id = 1279612495;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE activity (id INTEGER PRIMARY KEY CHECK (id = 0), data TEXT);
INSERT INTO "activity" VALUES(0,'{"evaluations":[],"workers":[],"width":2,"cache":{"misses":28,"hits":26}}');
CREATE TABLE agents (id TEXT PRIMARY KEY, code_hash TEXT, files TEXT);
INSERT INTO "agents" VALUES('59a1a8dd4e','59a1a8dd4e6f8c55c72cce69f19a587b1d67a7fb088cafa781bac016249aff31','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return simp(goal)\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=2000)\n"}');
INSERT INTO "agents" VALUES('6a8f5ba36b','6a8f5ba36b1a0dd79475ac16c4180bd67f0ceb5bfdff384c44dc36eaa07269f5','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return simp(goal) or simp_hints_first(goal) or simp_all_back_premise_first(goal)\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=2000)\n\n\ndef simp_hints_first(goal):\n    if goal.depth > 1:\n        return None\n    hints = \", \".join(goal.hints(6))\n    if not hints:\n        return None\n    tactics = f\"simp [{hints}]\"\n    return goal.split(tactics, prove, limit=500, parts=4)\n\n\ndef simp_all_back_premise_first(goal):\n    if goal.depth > 1:\n        return None\n    for premise in goal.premises(4):\n        tactics = f\"simp_all [← {premise}]\"\n        if script := goal.split(tactics, prove, limit=600, parts=4):\n            return script\n    return None\n"}');
INSERT INTO "agents" VALUES('8d69082bd3','8d69082bd38722244703e9570a51d5b97795a36fcdb22663159ff4a6d1ffb8c1','{"agent.py":"\"\"\"Proves a theorem with the tools in tactics.py.\"\"\"\n\nfrom tactics import prove\n\n\ndef solve(task, runtime):\n    return runtime.answer(prove(runtime.goal()))\n","tactics.py":"\"\"\"Each tool takes a goal, and returns a tactic script that closes it or None.\"\"\"\n\n\ndef prove(goal):\n    return (\n        simp(goal)\n        or norm_cast_grind(goal)\n        or simp_hints_first(goal)\n        or simp_all_back_premise_first(goal)\n    )\n\n\ndef simp(goal):\n    return goal.close(\"simp\", limit=2000)\n\n\ndef simp_hints_first(goal):\n    if goal.depth > 1:\n        return None\n    hints = \", \".join(goal.hints(6))\n    if not hints:\n        return None\n    tactics = f\"simp [{hints}]\"\n    return goal.split(tactics, prove, limit=500, parts=4)\n\n\ndef simp_all_back_premise_first(goal):\n    if goal.depth > 1:\n        return None\n    for premise in goal.premises(4):\n        tactics = f\"simp_all [← {premise}]\"\n        if script := goal.split(tactics, prove, limit=600, parts=4):\n            return script\n    return None\n\n\ndef norm_cast_grind(goal):\n    if goal.depth > 0:\n        return None\n    return goal.close(\"norm_cast <;> grind +lax\", limit=1500)\n"}');
CREATE TABLE attempts (
    agent TEXT, terms TEXT, task TEXT, outcome TEXT, reason TEXT, message TEXT, heartbeats INTEGER,
    tokens INTEGER, seconds REAL, lemmas TEXT, proof TEXT, theorem TEXT, axioms TEXT,
    lemmas_used INTEGER, depth INTEGER, errors TEXT, proof_context TEXT, tools TEXT,
    verifier TEXT DEFAULT '',
    UNIQUE (agent, terms, task)
);
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','47c69ca613c39a3d','rejected','no_proof','The agent offered no proof',7,0,1.6718,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,7,false],"prove":[1,7,false],"simp":[1,7,false]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','7d0a78a93eec22c5','rejected','no_proof','The agent offered no proof',7,0,1.6941,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,7,false],"prove":[1,7,false],"simp":[1,7,false]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','df27f3ef170db6c0','solved','','',31,0,2.619,'','by
  simp','form0_3','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','833c44151ea605d5','solved','','',31,0,2.628,'','by
  simp','form0_5','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','b50235ff670ad0a5','rejected','no_proof','The agent offered no proof',7,0,0.0223,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,7,false],"prove":[1,7,false],"simp":[1,7,false]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('59a1a8dd4e','00e8f926','e7fb2669013751d3','solved','','',28,0,0.0304,'','by
  simp','form0_1','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,14,false],"prove":[1,14,false],"simp":[1,14,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('6a8f5ba36b','00e8f926','dde041428f8a494e','rejected','no_proof','The agent offered no proof',50,0,1.3623,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,50,false],"prove":[1,50,false],"simp":[1,6,false],"simp_hints_first":[1,22,false],"simp_all_back_premise_first":[1,22,false]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','dde041428f8a494e','solved','','',50,0,0.0211,'','by
  norm_cast <;> grind +lax','leanevo_smoke','["Classical.choice","Quot.sound","propext"]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  norm_cast <;> grind +lax"}],"edges":[["root","root.0"]]}','{"solve":[1,28,false],"prove":[1,28,false],"simp":[1,6,false],"norm_cast_grind":[1,22,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','7d0a78a93eec22c5','solved','','',167,0,0.0906,'','by
  norm_cast <;> grind +lax','form1_2','["Classical.choice","Quot.sound","propext"]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  norm_cast <;> grind +lax"}],"edges":[["root","root.0"]]}','{"solve":[1,87,false],"prove":[1,87,false],"simp":[1,7,false],"norm_cast_grind":[1,80,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','47c69ca613c39a3d','solved','','',166,0,0.0835,'','by
  norm_cast <;> grind +lax','form1_3','["Classical.choice","Quot.sound","propext"]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  norm_cast <;> grind +lax"}],"edges":[["root","root.0"]]}','{"solve":[1,86,false],"prove":[1,86,false],"simp":[1,7,false],"norm_cast_grind":[1,79,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','833c44151ea605d5','solved','','',31,0,0.0128,'','by
  simp','form0_5','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','df27f3ef170db6c0','solved','','',31,0,0.0088,'','by
  simp','form0_3','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('6a8f5ba36b','00e8f926','7d0a78a93eec22c5','rejected','no_proof','The agent offered no proof',51,0,0.0115,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,51,false],"prove":[1,51,false],"simp":[1,7,false],"simp_hints_first":[1,22,false],"simp_all_back_premise_first":[1,22,false]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('6a8f5ba36b','00e8f926','47c69ca613c39a3d','rejected','no_proof','The agent offered no proof',51,0,0.0089,'','','','[]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","feedback":"the task was not solved"},{"id":"root.0","kind":"goal","label":"open"}],"edges":[["root","root.0"]]}','{"solve":[1,51,false],"prove":[1,51,false],"simp":[1,7,false],"simp_hints_first":[1,22,false],"simp_all_back_premise_first":[1,22,false]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('6a8f5ba36b','00e8f926','833c44151ea605d5','solved','','',31,0,0.0116,'','by
  simp','form0_5','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('6a8f5ba36b','00e8f926','df27f3ef170db6c0','solved','','',31,0,0.0099,'','by
  simp','form0_3','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,16,false],"prove":[1,16,false],"simp":[1,16,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','e6fe2cfe809aecf8','solved','','',28,0,0.0315,'','by
  simp','form0_2','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,14,false],"prove":[1,14,false],"simp":[1,14,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','e7fb2669013751d3','solved','','',28,0,0.0095,'','by
  simp','form0_1','["propext"]',0,0,'[]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  simp"}],"edges":[["root","root.0"]]}','{"solve":[1,14,false],"prove":[1,14,false],"simp":[1,14,true]}','99b3f8ac58df');
INSERT INTO "attempts" VALUES('8d69082bd3','00e8f926','b50235ff670ad0a5','solved','','',166,0,0.0944,'','by
  norm_cast <;> grind +lax','form1_4','["Classical.choice","Quot.sound","propext"]',0,0,'["no_progress"]','{"root":"root","nodes":[{"id":"root","kind":"theorem","label":"","verified":true},{"id":"root.0","kind":"proof","label":"by\n  norm_cast <;> grind +lax"}],"edges":[["root","root.0"]]}','{"solve":[1,86,false],"prove":[1,86,false],"simp":[1,7,false],"norm_cast_grind":[1,79,true]}','99b3f8ac58df');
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
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/47c69ca613c39a3d','benchmark',7,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/7d0a78a93eec22c5','benchmark',7,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/df27f3ef170db6c0','benchmark',31,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/833c44151ea605d5','benchmark',31,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/b50235ff670ad0a5','validation',7,0,0.0,'');
INSERT INTO "charges" VALUES('main','/59a1a8dd4e/00e8f926/e7fb2669013751d3','validation',28,0,0.0,'');
INSERT INTO "charges" VALUES('main','1.1/planning/0','planning',12,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/6a8f5ba36b/00e8f926/dde041428f8a494e','smoke',50,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/draft/12','draft',100,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/8d69082bd3/00e8f926/dde041428f8a494e','smoke',50,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/draft/162','draft',100,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/312','planning',17,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/setup/329','setup',50,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/8d69082bd3/00e8f926/7d0a78a93eec22c5','check',167,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/8d69082bd3/00e8f926/47c69ca613c39a3d','check',166,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/8d69082bd3/00e8f926/833c44151ea605d5','check',31,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/8d69082bd3/00e8f926/df27f3ef170db6c0','check',31,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/774','planning',14,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/6a8f5ba36b/00e8f926/7d0a78a93eec22c5','check',51,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/6a8f5ba36b/00e8f926/47c69ca613c39a3d','check',51,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/6a8f5ba36b/00e8f926/833c44151ea605d5','check',31,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/6a8f5ba36b/00e8f926/df27f3ef170db6c0','check',31,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','1.1/planning/952','planning',12,0,0.0,'1.1');
INSERT INTO "charges" VALUES('main','/8d69082bd3/00e8f926/e6fe2cfe809aecf8','recalibration',28,0,0.0,'');
INSERT INTO "charges" VALUES('main','/8d69082bd3/00e8f926/e7fb2669013751d3','validation',28,0,0.0,'');
INSERT INTO "charges" VALUES('main','/8d69082bd3/00e8f926/b50235ff670ad0a5','validation',166,0,0.0,'');
CREATE TABLE commands (branch TEXT, kind TEXT);
CREATE TABLE drafts (
    branch TEXT, stream TEXT, generation INTEGER, parent TEXT, child TEXT, drafter TEXT,
    intent TEXT, refusal TEXT, detail TEXT, search TEXT, tokens INTEGER,
    UNIQUE (branch, stream)
);
INSERT INTO "drafts" VALUES('main','1.1/0',1,'59a1a8dd4e','6a8f5ba36b','synthesis','add simp_hints_first (`simp [{hints}]`); add simp_all_back_premise_first (`simp_all [← {premise}]`)','','','1.1',0);
INSERT INTO "drafts" VALUES('main','1.1/1',1,'6a8f5ba36b','8d69082bd3','synthesis','add norm_cast_grind (`norm_cast <;> grind +lax`)','','','1.1',0);
INSERT INTO "drafts" VALUES('main','1.1/8d69082bd3',1,'59a1a8dd4e','8d69082bd3','synthesis','add simp_hints_first (`simp [{hints}]`); add simp_all_back_premise_first (`simp_all [← {premise}]`); add norm_cast_grind (`norm_cast <;> grind +lax`)','','','',0);
INSERT INTO "drafts" VALUES('main','1.1/6a8f5ba36b',1,'59a1a8dd4e','6a8f5ba36b','synthesis','add simp_hints_first (`simp [{hints}]`); add simp_all_back_premise_first (`simp_all [← {premise}]`)','','','',0);
CREATE TABLE error_counts (error TEXT PRIMARY KEY, count INTEGER);
INSERT INTO "error_counts" VALUES('no_progress',10);
CREATE TABLE events (branch TEXT, kind TEXT, data TEXT, time REAL);
INSERT INTO "events" VALUES('','verifier','{"fingerprint":"99b3f8ac58dfe153ca6b27931a0405f685d048314106225bd6b16ca0a22ba6db","toolchain":"Lean 4.33.0 (5da8a13c67)","leanevo":"0.2.0"}',1.79906064075515198701e+09);
INSERT INTO "events" VALUES('main','state','{"state":"running","reason":""}',1.79906064076609754562e+09);
INSERT INTO "events" VALUES('main','search_ended','{"search":"1.1","result":"8d69082bd3","gain":50.0,"costs":{"planning":55,"draft":200,"smoke":100,"setup":50,"check":559},"unfinished":0,"invalid_drafts":0,"elapsed":964.0,"worker_seconds":0.23760000000000003,"seconds":1.6852739330001896}',1.79906064511637735366e+09);
INSERT INTO "events" VALUES('main','state','{"state":"finished","reason":"It has run its 1 generations."}',1.7990606452463445663e+09);
CREATE TABLE generations (
    branch TEXT, number INTEGER, champion TEXT, rate REAL, normalised REAL, validation REAL,
    benchmark INTEGER, coefficient REAL, heartbeats INTEGER, tokens INTEGER, usd REAL, time REAL,
    UNIQUE (branch, number)
);
INSERT INTO "generations" VALUES('main',0,'59a1a8dd4e',0.5,0.5,0.5,0,1.0,111,0,0.0,1.7990606434293766022e+09);
INSERT INTO "generations" VALUES('main',1,'8d69082bd3',1.0,1.0,1.0,1,1.0,1297,0,0.0,1.79906064524583816531e+09);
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
INSERT INTO "members" VALUES('main','8d69082bd3','59a1a8dd4e',1,0,4,4,'synthesis',0.0);
INSERT INTO "members" VALUES('main','6a8f5ba36b','59a1a8dd4e',1,0,2,4,'synthesis',0.0);
CREATE TABLE plans (
    branch TEXT, generation INTEGER, search TEXT, number INTEGER, menu TEXT, choice TEXT,
    UNIQUE (branch, generation, search, number)
);
INSERT INTO "plans" VALUES('main',1,'1.1',0,'[["DRAFT 2 deep from 59a1a8",13.019717804100873,0.999865683012873],["DRAFT 1 deep from 59a1a8",10.7909243914028,0.00013431698712692512],["ACCEPT 59a1a8",0.0,2.411988707017466e-23]]','DRAFT 2 deep from 59a1a8');
INSERT INTO "plans" VALUES('main',1,'1.1',1,'[["VERIFY the last 4 of 8d6908",12.766563774079911,0.9999978046123148],["VERIFY 1 of 8d6908",9.505697450691722,2.1641833171528042e-6],["VERIFY the last 4 of 6a8f5b",8.257712933023042,1.4700187922644119e-8],["VERIFY 1 of 6a8f5b",8.239459652443044,1.366512757944454e-8],["DRAFT 1 deep from 8d6908",7.83728994017958,2.735100843175354e-9],["DRAFT 1 deep from 6a8f5b",7.019676216307582,1.0390413441217344e-10],["DRAFT 1 deep from 59a1a8",5.097370543021083,4.756043772989177e-14],["ACCEPT 59a1a8",0.0,6.640583575300924e-23]]','VERIFY the last 4 of 8d6908');
INSERT INTO "plans" VALUES('main',1,'1.1',2,'[["VERIFY the last 4 of 6a8f5b",3.4266790359108463,0.6828261913425431],["DRAFT 1 deep from 6a8f5b",3.2344076207383425,0.3164466572600355],["VERIFY 1 of 6a8f5b",1.7152019256986872,0.0007263900916898428],["ACCEPT 8d6908",0.0,7.613055305366237e-7],["DRAFT 1 deep from 59a1a8",-3.7868903495898354,2.009354923256594e-13]]','VERIFY the last 4 of 6a8f5b');
INSERT INTO "plans" VALUES('main',1,'1.1',3,'[["ACCEPT 8d6908",0.0,0.5838330492795738],["DRAFT 1 deep from 59a1a8",-0.24939873621308206,0.21529735571600367],["DRAFT 1 deep from 6a8f5b",-0.26673978766888384,0.20086959500442253]]','ACCEPT 8d6908');
CREATE TABLE replies (
    key TEXT PRIMARY KEY, model TEXT, text TEXT, problem TEXT, tokens INTEGER, usd REAL
);
CREATE TABLE searches (
    branch TEXT, name TEXT, generation INTEGER, root TEXT, cap INTEGER, improver INTEGER,
    UNIQUE (branch, name)
);
INSERT INTO "searches" VALUES('main','1.1',1,'59a1a8dd4e',3200,0);
CREATE TABLE settings (branch TEXT, settings TEXT, digest TEXT);
INSERT INTO "settings" VALUES('main','{"preset":"default","seed":0,"tasks":["tasks.jsonl"],"project":null,"start":null,"generations":1,"search":"speculative","parents":"weighted","lemma_reward":0.0,"references":true,"searches":1,"effort":3.0,"search_drafts":3,"lanes":4,"cost_weight":0.1,"time_weight":0.05,"improver":"untrained","train_every":0,"group":3,"children":4,"tries":10,"width":1,"drafters":[],"note":"","level_mix":[38,30,8],"pool_size":null,"gamma":0.3,"tau":0.7,"kappa":1,"swaps":"mastery","sigma":1,"epsilon":0.1,"rerun_champion":false,"task_heartbeats":2000,"task_tokens":64000,"draft_tokens":200000,"attempt_seconds":1200.0,"max_heartbeats":null,"max_tokens":null,"max_usd":null,"model":null,"api_base":null,"price":null,"drafter_model":null,"drafter_api_base":null,"drafter_price":null,"temperature":0.0,"reply_tokens":4096,"call_seconds":600.0,"concurrency":8,"workers":null,"cluster":null,"lean_memory_gb":null,"check_seconds":60.0,"sandbox":true}','a59fb8fe49e1f0cebff1f8228b1dd1977d1bc65e766fb6b3df504aa3983ba46a');
CREATE TABLE sources (id TEXT PRIMARY KEY, text TEXT, proofs_checked INTEGER);
INSERT INTO "sources" VALUES('7f6ccf4a3a3349a9d65ea9a58a03ba79','
',0);
CREATE TABLE spent (branch TEXT PRIMARY KEY, heartbeats INTEGER, tokens INTEGER, usd REAL);
INSERT INTO "spent" VALUES('main',1297,0,0.0);
CREATE TABLE steps (
    agent TEXT, terms TEXT, task TEXT, number INTEGER, call TEXT, place TEXT, sent TEXT,
    arguments TEXT, error TEXT, answer TEXT, heartbeats INTEGER, tokens INTEGER,
    UNIQUE (agent, terms, task, number)
);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','df27f3ef170db6c0',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','47c69ca613c39a3d',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','7d0a78a93eec22c5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','833c44151ea605d5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','df27f3ef170db6c0',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','833c44151ea605d5',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','e7fb2669013751d3',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',14,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','b50235ff670ad0a5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('59a1a8dd4e','00e8f926','e7fb2669013751d3',1,'check','','by
  simp','{}','','solved',14,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','dde041428f8a494e',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',6,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','dde041428f8a494e',1,'premises','tactics.py:15:simp_hints_first','','{}','','',22,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','dde041428f8a494e',2,'premises','tactics.py:25:simp_all_back_premise_first','','{}','','',22,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','dde041428f8a494e',0,'run','tactics.py:14:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',6,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','dde041428f8a494e',1,'run','tactics.py:40:norm_cast_grind','norm_cast <;> grind +lax','{"limit":1500}','','0 goals',22,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','dde041428f8a494e',2,'check','','by
  norm_cast <;> grind +lax','{}','','solved',22,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','7d0a78a93eec22c5',0,'run','tactics.py:14:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','7d0a78a93eec22c5',1,'run','tactics.py:40:norm_cast_grind','norm_cast <;> grind +lax','{"limit":1500}','','0 goals',80,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','7d0a78a93eec22c5',2,'check','','by
  norm_cast <;> grind +lax','{}','','solved',80,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','47c69ca613c39a3d',0,'run','tactics.py:14:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','47c69ca613c39a3d',1,'run','tactics.py:40:norm_cast_grind','norm_cast <;> grind +lax','{"limit":1500}','','0 goals',79,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','47c69ca613c39a3d',2,'check','','by
  norm_cast <;> grind +lax','{}','','solved',80,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','833c44151ea605d5',0,'run','tactics.py:14:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','833c44151ea605d5',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','df27f3ef170db6c0',0,'run','tactics.py:14:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','df27f3ef170db6c0',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','7d0a78a93eec22c5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','7d0a78a93eec22c5',1,'premises','tactics.py:15:simp_hints_first','','{}','','',22,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','7d0a78a93eec22c5',2,'premises','tactics.py:25:simp_all_back_premise_first','','{}','','',22,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','47c69ca613c39a3d',0,'run','tactics.py:9:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','47c69ca613c39a3d',1,'premises','tactics.py:15:simp_hints_first','','{}','','',22,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','47c69ca613c39a3d',2,'premises','tactics.py:25:simp_all_back_premise_first','','{}','','',22,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','833c44151ea605d5',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','833c44151ea605d5',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','df27f3ef170db6c0',0,'run','tactics.py:9:simp','simp','{"limit":2000}','','0 goals',16,0);
INSERT INTO "steps" VALUES('6a8f5ba36b','00e8f926','df27f3ef170db6c0',1,'check','','by
  simp','{}','','solved',15,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','e6fe2cfe809aecf8',0,'run','tactics.py:14:simp','simp','{"limit":2000}','','0 goals',14,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','e6fe2cfe809aecf8',1,'check','','by
  simp','{}','','solved',14,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','e7fb2669013751d3',0,'run','tactics.py:14:simp','simp','{"limit":2000}','','0 goals',14,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','e7fb2669013751d3',1,'check','','by
  simp','{}','','solved',14,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','b50235ff670ad0a5',0,'run','tactics.py:14:simp','simp','{"limit":2000}','no_progress','`simp` made no progress',7,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','b50235ff670ad0a5',1,'run','tactics.py:40:norm_cast_grind','norm_cast <;> grind +lax','{"limit":1500}','','0 goals',79,0);
INSERT INTO "steps" VALUES('8d69082bd3','00e8f926','b50235ff670ad0a5',2,'check','','by
  norm_cast <;> grind +lax','{}','','solved',80,0);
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
