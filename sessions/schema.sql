-- The fields are described in records.py. A change here needs a step in migrations.py.
CREATE TABLE sources (id TEXT PRIMARY KEY, text TEXT, proofs_checked INTEGER);
CREATE TABLE tasks (
    id TEXT PRIMARY KEY, name TEXT, source TEXT, "offset" INTEGER, statement TEXT, split TEXT,
    level INTEGER, domain TEXT, origin TEXT, reference TEXT, problem TEXT
);
CREATE TABLE branches (name TEXT PRIMARY KEY, root TEXT, source TEXT);
CREATE TABLE settings (branch TEXT, settings TEXT, digest TEXT);
CREATE TABLE agents (id TEXT PRIMARY KEY, code_hash TEXT, files TEXT);
CREATE TABLE drafts (
    branch TEXT, stream TEXT, generation INTEGER, parent TEXT, child TEXT, drafter TEXT,
    intent TEXT, refusal TEXT, detail TEXT, search TEXT, tokens INTEGER,
    UNIQUE (branch, stream)
);
CREATE INDEX drafts_by_child ON drafts (child);
CREATE TABLE members (
    branch TEXT, agent TEXT, parent TEXT, generation INTEGER, benchmark INTEGER, solved INTEGER,
    total INTEGER, drafter TEXT, bonus REAL,
    UNIQUE (branch, agent)
);
CREATE TABLE benchmarks (
    branch TEXT, version INTEGER, generation INTEGER, coefficient REAL, tasks TEXT, swaps TEXT,
    UNIQUE (branch, version)
);
CREATE TABLE generations (
    branch TEXT, number INTEGER, champion TEXT, rate REAL, normalised REAL, validation REAL,
    benchmark INTEGER, coefficient REAL, heartbeats INTEGER, tokens INTEGER, usd REAL, time REAL,
    UNIQUE (branch, number)
);
CREATE TABLE plans (
    branch TEXT, generation INTEGER, search TEXT, number INTEGER, menu TEXT, choice TEXT,
    UNIQUE (branch, generation, search, number)
);
CREATE TABLE searches (
    branch TEXT, name TEXT, generation INTEGER, root TEXT, cap INTEGER, improver INTEGER,
    UNIQUE (branch, name)
);
CREATE TABLE improvers (
    branch TEXT, version INTEGER, since INTEGER, weights TEXT, report TEXT,
    UNIQUE (branch, version)
);
CREATE TABLE attempts (
    agent TEXT, terms TEXT, task TEXT, outcome TEXT, reason TEXT, message TEXT, heartbeats INTEGER,
    tokens INTEGER, seconds REAL, lemmas TEXT, proof TEXT, theorem TEXT, axioms TEXT,
    lemmas_used INTEGER, depth INTEGER, errors TEXT, proof_context TEXT, tools TEXT,
    verifier TEXT DEFAULT '',
    UNIQUE (agent, terms, task)
);
CREATE TABLE steps (
    agent TEXT, terms TEXT, task TEXT, number INTEGER, call TEXT, place TEXT, sent TEXT,
    arguments TEXT, error TEXT, answer TEXT, heartbeats INTEGER, tokens INTEGER,
    UNIQUE (agent, terms, task, number)
);
CREATE TABLE charges (
    branch TEXT, key TEXT, purpose TEXT, heartbeats INTEGER, tokens INTEGER, usd REAL, search TEXT,
    UNIQUE (branch, key)
);
CREATE INDEX charges_by_search ON charges (branch, search) WHERE search != '';
CREATE TABLE replies (
    key TEXT PRIMARY KEY, model TEXT, text TEXT, problem TEXT, tokens INTEGER, usd REAL
);
CREATE TABLE events (branch TEXT, kind TEXT, data TEXT, time REAL);
CREATE INDEX events_by_kind ON events (kind, branch);
CREATE TABLE commands (branch TEXT, kind TEXT);

-- Running totals, so that no reader has to add up a long table.
CREATE TABLE spent (branch TEXT PRIMARY KEY, heartbeats INTEGER, tokens INTEGER, usd REAL);
CREATE TRIGGER add_up_charges AFTER INSERT ON charges BEGIN
    INSERT INTO spent VALUES (new.branch, new.heartbeats, new.tokens, new.usd)
    ON CONFLICT DO UPDATE SET heartbeats = heartbeats + new.heartbeats,
        tokens = tokens + new.tokens, usd = round(usd + new.usd, 12);
END;
CREATE TABLE error_counts (error TEXT PRIMARY KEY, count INTEGER);
CREATE TRIGGER count_errors AFTER INSERT ON steps WHEN new.error != '' BEGIN
    INSERT INTO error_counts VALUES (new.error, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

-- The engine's current activity. The row is overwritten, and is stale once the engine has exited.
CREATE TABLE activity (id INTEGER PRIMARY KEY CHECK (id = 0), data TEXT);
