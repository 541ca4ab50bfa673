CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The audit log is append-only';
END;
$$;
--> statement-breakpoint
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_events
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change();
--> statement-breakpoint
INSERT INTO audit_head (sequence, last_seal, head_seal) VALUES (0, '', '');
--> statement-breakpoint
-- Room on each page lets a check-in update its row without touching an index.
ALTER TABLE "devices" SET (fillfactor = 80);
--> statement-breakpoint
-- Reports are stored out of line, so that reading who has a fact does not read them.
ALTER TABLE "accounts" SET (toast_tuple_target = 1024);
--> statement-breakpoint
ALTER TABLE "accounts" ALTER COLUMN "fact_ids" SET STORAGE MAIN;
--> statement-breakpoint
DO $$ BEGIN
  ALTER TABLE "accounts" ALTER COLUMN "report" SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
--> statement-breakpoint
-- Lets a search for part of a name skip the table. Without the extension, as in the embedded database, it reads every row.
DO $$ BEGIN
  CREATE EXTENSION IF NOT EXISTS pg_trgm;
  CREATE INDEX "devices_names_index" ON "devices"
    USING gin (lower("hostname") gin_trgm_ops, lower("serial") gin_trgm_ops) WITH (gin_pending_list_limit = 64);
  CREATE INDEX "accounts_name_index" ON "accounts"
    USING gin (lower("name") gin_trgm_ops) WITH (gin_pending_list_limit = 64);
EXCEPTION WHEN feature_not_supported OR undefined_file OR undefined_object OR insufficient_privilege THEN NULL;
END $$;
--> statement-breakpoint
INSERT INTO "groups" ("name", "description") VALUES ('default', 'Where a device starts unless its enrolment token names another group');
--> statement-breakpoint
ALTER TABLE "release_texts" ALTER COLUMN "gzipped" SET STORAGE EXTERNAL;
