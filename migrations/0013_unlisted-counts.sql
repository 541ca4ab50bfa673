CREATE TABLE "unlisted_counts" (
	"group_name" text PRIMARY KEY NOT NULL,
	"release_number" integer NOT NULL,
	"allowed" integer NOT NULL,
	"denied" integer NOT NULL,
	"due_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "unlisted_counts" ADD CONSTRAINT "unlisted_counts_group_name_groups_name_fk" FOREIGN KEY ("group_name") REFERENCES "public"."groups"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
-- Look-up keys know 127.0.0.1 as localhost, and a program without its .exe.
CREATE FUNCTION pg_temp.renamed(keys text[]) RETURNS text[] LANGUAGE sql AS $$
  SELECT array(SELECT regexp_replace(key, '^(local:.*)\.exe$', '\1') FROM unnest(array_replace(keys, 'url:127.0.0.1', 'url:localhost')) AS key)
$$;--> statement-breakpoint
UPDATE "launches" SET look_up_keys = pg_temp.renamed(look_up_keys) WHERE look_up_keys <> pg_temp.renamed(look_up_keys);--> statement-breakpoint
UPDATE "reviewed_rules" SET look_up_keys = pg_temp.renamed(look_up_keys);--> statement-breakpoint
DROP FUNCTION pg_temp.renamed;
