CREATE TABLE "device_counts" (
	"group_name" text NOT NULL,
	"proof_summary" text,
	"status" text NOT NULL,
	"partial" boolean NOT NULL,
	"devices" integer NOT NULL
);
--> statement-breakpoint
ALTER TABLE "devices" ADD COLUMN "last_contact_on" date GENERATED ALWAYS AS ((coalesce(last_seen_at, enrolled_at) at time zone 'UTC')::date) STORED;--> statement-breakpoint
CREATE INDEX "devices_last_contact_on_index" ON "devices" USING btree ("last_contact_on");