CREATE TABLE "unlisted_counts" (
	"group_name" text PRIMARY KEY NOT NULL,
	"release_number" integer NOT NULL,
	"allowed" integer NOT NULL,
	"denied" integer NOT NULL,
	"due_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "unlisted_counts" ADD CONSTRAINT "unlisted_counts_group_name_groups_name_fk" FOREIGN KEY ("group_name") REFERENCES "public"."groups"("name") ON DELETE cascade ON UPDATE no action;