ALTER TABLE "launches" ADD COLUMN "family_id" uuid;--> statement-breakpoint
CREATE INDEX "accounts_counted_in_id_index" ON "accounts" USING btree ("counted_in","id");--> statement-breakpoint
CREATE INDEX "launches_family_index" ON "launches" USING btree ("id","family_id") WHERE family_id is not null;--> statement-breakpoint
-- The job that follows an upgrade then gives each stored launch its family.
DELETE FROM "instance" WHERE key LIKE 'launches reviewed by %';
