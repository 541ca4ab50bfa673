CREATE TABLE "advisories" (
	"id" text PRIMARY KEY NOT NULL,
	"origin" text NOT NULL,
	"advisory" jsonb NOT NULL,
	"search_text" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "advisory_packages" (
	"package_key" text NOT NULL,
	"advisory_id" text NOT NULL,
	CONSTRAINT "advisory_packages_package_key_advisory_id_pk" PRIMARY KEY("package_key","advisory_id")
);
--> statement-breakpoint
CREATE TABLE "advisory_refreshes" (
	"source" text PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "audit_events" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"target" text NOT NULL,
	"details" text NOT NULL,
	"seal" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "audit_head" (
	"sequence" bigint NOT NULL,
	"last_seal" text NOT NULL,
	"head_seal" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sessions" (
	"hash" text PRIMARY KEY NOT NULL,
	"user_id" uuid NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "setup_tokens" (
	"hash" text PRIMARY KEY NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "devices" (
	"id" uuid PRIMARY KEY NOT NULL,
	"hostname" text NOT NULL,
	"platform" text NOT NULL,
	"serial" text,
	"split_from" uuid,
	"group_name" text NOT NULL,
	"group_changed_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"enrolled_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	"last_seen_at" timestamp (3) with time zone,
	"sequence" integer DEFAULT 0 NOT NULL,
	"nonce" text,
	"reporter_version" text,
	"capability" integer,
	"requests_tag" text,
	"report_hash" text,
	"reported_at" timestamp (3) with time zone,
	"partial" boolean DEFAULT false NOT NULL,
	"proof_hash" text,
	"proof" jsonb,
	"proof_summary" text
);
--> statement-breakpoint
CREATE TABLE "enrollment_tokens" (
	"id" uuid PRIMARY KEY NOT NULL,
	"hash" text NOT NULL,
	"name" text NOT NULL,
	"group_name" text NOT NULL,
	"uses" integer DEFAULT 0 NOT NULL,
	"max_uses" integer,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "enrollment_tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "acceptances" (
	"finding_id" text PRIMARY KEY NOT NULL,
	"reason" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "alerts" (
	"server_key" text NOT NULL,
	"code" text NOT NULL,
	"subject" text NOT NULL,
	"evidence" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "alerts_server_key_code_subject_pk" PRIMARY KEY("server_key","code","subject")
);
--> statement-breakpoint
CREATE TABLE "groups" (
	"name" text PRIMARY KEY NOT NULL,
	"description" text DEFAULT '' NOT NULL,
	"mode" text DEFAULT 'monitor' NOT NULL,
	"delivery" text DEFAULT 'mdm' NOT NULL,
	"hardening" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"reporter_paths" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"release_number" integer,
	"released_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "call_policies" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"name" text NOT NULL,
	"policy" jsonb NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "call_policies_name_unique" UNIQUE("name")
);
--> statement-breakpoint
CREATE TABLE "guard_events" (
	"device_id" uuid NOT NULL,
	"id" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"account" text NOT NULL,
	"session" text NOT NULL,
	"server" text NOT NULL,
	"tool" text,
	"stage" text NOT NULL,
	"decision" text NOT NULL,
	"rule" text,
	"argument_names" jsonb NOT NULL,
	"latency_ms" double precision NOT NULL,
	CONSTRAINT "guard_events_device_id_id_pk" PRIMARY KEY("device_id","id")
);
--> statement-breakpoint
CREATE TABLE "guard_losses" (
	"device_id" uuid NOT NULL,
	"id" text NOT NULL,
	"count" integer NOT NULL,
	"at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "guard_losses_device_id_id_pk" PRIMARY KEY("device_id","id")
);
--> statement-breakpoint
CREATE TABLE "observed_tools" (
	"id" uuid PRIMARY KEY NOT NULL,
	"server_key" text NOT NULL,
	"server" text NOT NULL,
	"tool" text NOT NULL,
	"digest" text NOT NULL,
	"definition" text NOT NULL,
	"flags" jsonb NOT NULL,
	"status" text DEFAULT 'pending' NOT NULL,
	"reviewed_by" text,
	"reviewed_at" timestamp (3) with time zone,
	"first_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "accounts" (
	"device_id" uuid NOT NULL,
	"name" text NOT NULL,
	"fact_ids" integer[] NOT NULL,
	"installation_count" integer NOT NULL,
	"server_count" integer NOT NULL,
	"used_names" jsonb,
	"report" json NOT NULL,
	"hash" text NOT NULL,
	CONSTRAINT "accounts_device_id_name_pk" PRIMARY KEY("device_id","name")
);
--> statement-breakpoint
CREATE TABLE "announcements" (
	"id" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "fact_changes" (
	"id" bigint PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY (sequence name "fact_changes_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"cohort" text NOT NULL,
	"added" integer[] NOT NULL,
	"removed" integer[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "facts" (
	"id" integer PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY (sequence name "facts_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"hash" text NOT NULL,
	"fact" json NOT NULL,
	"first_seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "facts_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "revisions" (
	"name" text PRIMARY KEY NOT NULL,
	"value" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tallies" (
	"fact_id" integer PRIMARY KEY NOT NULL,
	"cohorts" jsonb NOT NULL,
	"revision" bigint NOT NULL,
	"changed_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "trend" (
	"day" date PRIMARY KEY NOT NULL,
	"point" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "attempts" (
	"key" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL,
	"resets_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "instance" (
	"key" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "jobs" (
	"name" text PRIMARY KEY NOT NULL,
	"due_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "known_bad_skills" (
	"id" uuid PRIMARY KEY NOT NULL,
	"name" text,
	"digest" text,
	"reason" text NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "needs" (
	"id" text PRIMARY KEY NOT NULL,
	"key" text NOT NULL,
	"needs" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "release_groups" (
	"number" integer NOT NULL,
	"group_name" text NOT NULL,
	"previous_number" integer,
	"build" jsonb NOT NULL,
	"settings" jsonb NOT NULL,
	"rule_count" integer NOT NULL,
	"has_guarded_servers" boolean NOT NULL,
	"next_expiry" timestamp (3) with time zone,
	CONSTRAINT "release_groups_group_name_number_pk" PRIMARY KEY("group_name","number")
);
--> statement-breakpoint
CREATE TABLE "release_proposals" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"kind" text NOT NULL,
	"note" text NOT NULL,
	"groups" jsonb NOT NULL,
	"updates_draft_settings" boolean NOT NULL,
	"created_by" text NOT NULL,
	"person_id" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "release_texts" (
	"digest" text PRIMARY KEY NOT NULL,
	"gzipped" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "releases" (
	"number" integer PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"note" text NOT NULL,
	"emergency_rule_ids" jsonb,
	"rule_counts" jsonb NOT NULL,
	"created_by" text NOT NULL,
	"approved_by" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "requests" (
	"id" uuid PRIMARY KEY NOT NULL,
	"device_id" uuid,
	"person_id" text,
	"requester" text NOT NULL,
	"client" text,
	"name" text NOT NULL,
	"server_key" text NOT NULL,
	"reason" text NOT NULL,
	"launch" jsonb NOT NULL,
	"suggested_rule" jsonb NOT NULL,
	"status" text DEFAULT 'pending' NOT NULL,
	"answer" text,
	"answered_by" text,
	"answered_at" timestamp (3) with time zone,
	"rule_id" uuid,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "rules" (
	"id" uuid PRIMARY KEY NOT NULL,
	"action" text NOT NULL,
	"server_key" text,
	"rule" jsonb NOT NULL,
	"identity" text NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "rules_identity_unique" UNIQUE("identity")
);
--> statement-breakpoint
CREATE TABLE "settings" (
	"name" text PRIMARY KEY NOT NULL,
	"value" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signing_keys" (
	"number" integer PRIMARY KEY NOT NULL,
	"public_key" text NOT NULL,
	"endorsement" text,
	"sealed_private_key" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tool_usage" (
	"device_id" uuid NOT NULL,
	"account" text NOT NULL,
	"server" text NOT NULL,
	"server_id" text,
	"tool" text NOT NULL,
	"calls" integer NOT NULL,
	"last_used_on" date NOT NULL
);
--> statement-breakpoint
CREATE TABLE "api_tokens" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"hash" text NOT NULL,
	"name" text NOT NULL,
	"role" text NOT NULL,
	"user_id" uuid,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "api_tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "users" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"email" text NOT NULL,
	"name" text NOT NULL,
	"role" text NOT NULL,
	"password_hash" text,
	"sso_subject" text,
	"invitation_hash" text,
	"invitation_expires_at" timestamp (3) with time zone,
	"last_sign_in_at" timestamp (3) with time zone,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "users_email_unique" UNIQUE("email"),
	CONSTRAINT "users_ssoSubject_unique" UNIQUE("sso_subject"),
	CONSTRAINT "users_invitationHash_unique" UNIQUE("invitation_hash")
);
--> statement-breakpoint
CREATE TABLE "outbox" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"webhook_id" uuid NOT NULL,
	"notice" text NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"due_at" timestamp (3) with time zone DEFAULT now()
);
--> statement-breakpoint
CREATE TABLE "webhooks" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"name" text NOT NULL,
	"host" text NOT NULL,
	"encrypted_url" text NOT NULL,
	"encrypted_secret" text NOT NULL,
	"format" text NOT NULL,
	"events" text[] NOT NULL,
	"last_delivered_at" timestamp (3) with time zone,
	"last_error" text
);
--> statement-breakpoint
ALTER TABLE "advisory_packages" ADD CONSTRAINT "advisory_packages_advisory_id_advisories_id_fk" FOREIGN KEY ("advisory_id") REFERENCES "public"."advisories"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "devices" ADD CONSTRAINT "devices_group_name_groups_name_fk" FOREIGN KEY ("group_name") REFERENCES "public"."groups"("name") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "enrollment_tokens" ADD CONSTRAINT "enrollment_tokens_group_name_groups_name_fk" FOREIGN KEY ("group_name") REFERENCES "public"."groups"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "guard_events" ADD CONSTRAINT "guard_events_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "guard_losses" ADD CONSTRAINT "guard_losses_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "accounts" ADD CONSTRAINT "accounts_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "release_groups" ADD CONSTRAINT "release_groups_number_releases_number_fk" FOREIGN KEY ("number") REFERENCES "public"."releases"("number") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "requests" ADD CONSTRAINT "requests_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tool_usage" ADD CONSTRAINT "tool_usage_device_id_devices_id_fk" FOREIGN KEY ("device_id") REFERENCES "public"."devices"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "api_tokens" ADD CONSTRAINT "api_tokens_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "outbox" ADD CONSTRAINT "outbox_webhook_id_webhooks_id_fk" FOREIGN KEY ("webhook_id") REFERENCES "public"."webhooks"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "advisory_packages_advisory_id_index" ON "advisory_packages" USING btree ("advisory_id");--> statement-breakpoint
CREATE INDEX "audit_events_action_sequence_index" ON "audit_events" USING btree ("action","sequence");--> statement-breakpoint
CREATE INDEX "audit_events_actor_sequence_index" ON "audit_events" USING btree ("actor","sequence");--> statement-breakpoint
CREATE INDEX "audit_events_at_index" ON "audit_events" USING btree ("at");--> statement-breakpoint
CREATE INDEX "sessions_user_id_index" ON "sessions" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "devices_hostname_id_index" ON "devices" USING btree ("hostname","id");--> statement-breakpoint
CREATE INDEX "devices_group_name_index" ON "devices" USING btree ("group_name");--> statement-breakpoint
CREATE INDEX "devices_serial_index" ON "devices" USING btree ("serial");--> statement-breakpoint
CREATE INDEX "devices_split_from_index" ON "devices" USING btree ("split_from");--> statement-breakpoint
CREATE INDEX "guard_events_at_index" ON "guard_events" USING btree ("at");--> statement-breakpoint
CREATE INDEX "guard_events_decision_at_index" ON "guard_events" USING btree ("decision","at");--> statement-breakpoint
CREATE INDEX "guard_events_server_at_index" ON "guard_events" USING btree ("server","at");--> statement-breakpoint
CREATE INDEX "guard_events_session_index" ON "guard_events" USING btree ("session");--> statement-breakpoint
CREATE INDEX "observed_tools_server_key_index" ON "observed_tools" USING hash ("server_key");--> statement-breakpoint
CREATE INDEX "observed_tools_status_index" ON "observed_tools" USING btree ("status");--> statement-breakpoint
CREATE INDEX "accounts_fact_ids_index" ON "accounts" USING gin ("fact_ids") WITH (gin_pending_list_limit=512);--> statement-breakpoint
CREATE INDEX "tallies_revision_index" ON "tallies" USING btree ("revision");--> statement-breakpoint
CREATE INDEX "requests_device_id_index" ON "requests" USING btree ("device_id");--> statement-breakpoint
CREATE INDEX "requests_person_id_index" ON "requests" USING btree ("person_id");--> statement-breakpoint
CREATE INDEX "requests_created_at_id_index" ON "requests" USING btree ("created_at","id");--> statement-breakpoint
CREATE INDEX "requests_status_created_at_index" ON "requests" USING btree ("status","created_at");--> statement-breakpoint
CREATE INDEX "rules_server_key_index" ON "rules" USING hash ("server_key");--> statement-breakpoint
CREATE INDEX "tool_usage_device_id_index" ON "tool_usage" USING btree ("device_id");--> statement-breakpoint
CREATE INDEX "tool_usage_server_id_index" ON "tool_usage" USING btree ("server_id");--> statement-breakpoint
CREATE INDEX "outbox_webhook_id_due_at_index" ON "outbox" USING btree ("webhook_id","due_at");