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
INSERT INTO "groups" ("name", "description") VALUES ('default', 'Where a device starts unless its enrolment token names another group');
--> statement-breakpoint
ALTER TABLE "release_texts" ALTER COLUMN "gzipped" SET STORAGE EXTERNAL;
