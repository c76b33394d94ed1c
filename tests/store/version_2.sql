-- A store as version 2 writes it. Never regenerate this file: later versions get their own.
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1296387652;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE reviews (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT);
INSERT INTO "reviews" VALUES(1,'dca3e2f3395d7dac','{"version":1,"id":"dca3e2f3395d7dac","revision":0,"created":"2026-12-27T11:46:24.620071Z","model":"local","language":"python","code":"def scale(n):\n    return max(n, 0) * 3\n","tests":"assert scale(1) == 2","gaps":["One file was not run."],"comments":[{"line":2,"end_line":2,"quote":"    return max(n, 0) * 3","comment":"It triples.","proof":"A test fails.","replacement":"    return max(n, 0) * 2","decision":"kept"}],"critiques":[{"author":"beam","comments":[{"line":2,"end_line":2,"quote":"    return max(n, 0) * 3","comment":"It triples.","proof":"A test fails.","replacement":"    return max(n, 0) * 2","decision":"kept"}],"rating":{"comprehensiveness":7,"includes_bug":6,"hallucination":1,"nitpicks":2,"overall":5}}],"tamper":{"correct":"def scale(n):\n    return max(n, 0) * 2\n","description":"It triples.","failure":"3 != 2","caught":2}}');
CREATE TABLE runs (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            created REAL NOT NULL,
            source TEXT NOT NULL,
            model TEXT NOT NULL,
            status TEXT NOT NULL,
            seconds REAL NOT NULL,
            findings INTEGER NOT NULL,
            mended INTEGER NOT NULL,
            tests_passed INTEGER NOT NULL,
            tests_total INTEGER NOT NULL,
            calls INTEGER NOT NULL,
            tokens INTEGER NOT NULL
        );
INSERT INTO "runs" VALUES(1,'3493cca3bc0c186c',1.79837198462310791013e+09,'generate','local','clean',1.5,0,0,0,0,0,0);
CREATE TABLE texts (
            run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            prompt TEXT NOT NULL,
            answer TEXT NOT NULL
        );
INSERT INTO "texts" VALUES(1,'Ping a host.','{"status":"clean","reply":"Done.","code":"","language":"","verdict":null,"findings":[],"notes":[],"not_checked":[],"tests":{"backend":"","passed":0,"total":0,"outcomes":[],"error":"","error_line":null,"output":"","not_run":"","author":"user"},"model_tests":{"backend":"","passed":0,"total":0,"outcomes":[],"error":"","error_line":null,"output":"","not_run":"","author":"user"},"attempts":[],"mended":[],"critiques":[],"rounds":0,"usage":{"calls":0,"prompt_tokens":0,"completion_tokens":0}}');
CREATE TABLE weaknesses (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            cwe INTEGER NOT NULL,
            findings INTEGER NOT NULL,
            mended INTEGER NOT NULL,
            PRIMARY KEY (run, cwe)
        ) WITHOUT ROWID;
CREATE INDEX runs_by_time ON runs (created);
COMMIT;
